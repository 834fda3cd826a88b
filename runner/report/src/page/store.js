// Opens the compressed packs that hold the report.

/** @type {Map<number, Promise<ArrayBuffer>>} */
const openedPacks = new Map();

/** @param {number} number */
function inflate(number) {
  const text = atob(document.getElementById(`pack-${number}`)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Response(stream).arrayBuffer();
}

/** @param {Slice} slice */
export async function readBytes([number, start, length]) {
  const pack = openedPacks.get(number) ?? inflate(number);
  openedPacks.set(number, pack);
  return new Uint8Array(await pack, start, length);
}

/** @param {Slice} slice */
export async function readText(slice) {
  return new TextDecoder().decode(await readBytes(slice));
}

/** @param {Slice} slice */
export async function readJson(slice) {
  return JSON.parse(await readText(slice));
}

/** @type {Index} */
export const report = await readJson(JSON.parse(document.body.dataset.index ?? ""));

export const allResults = report.targets.flatMap((target) =>
  target.results.map((result) => ({ target, result, outcome: result.outcome })),
);

export const allCases = report.targets.flatMap((target) =>
  target.cases.map((history) => ({ target, history, outcome: history.outcome })),
);
