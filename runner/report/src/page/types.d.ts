// The script's own types. Those of its data are in `html/schema.d.ts`.

/** A pack's number, and the start and length within it. */
type Slice = Result["details"];

/** What the URL chooses. */
interface Route {
  view: string;
  target?: Target;
  result?: Result;
  case: string | null;
  file: string | null;
  /** The URL names a result that this report does not have. */
  isLost: boolean;
}

type Child = Node | string | null | undefined | false | Child[];
