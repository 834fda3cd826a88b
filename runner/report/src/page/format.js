// Numbers and names as people read them.

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  if (minutes < 60) return `${minutes} min ${whole % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number} millis */
export function moment(millis) {
  const time = new Date(millis);
  return `${time.toLocaleDateString(undefined, { dateStyle: "medium" })}, ${time.toLocaleTimeString(undefined, { timeStyle: "long" })}`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {{suite: string, name: string}} entry */
export function fullName({ suite, name }) {
  return suite ? `${suite}.${name}` : name;
}

/** @param {{name: string, board: string}} target */
export function titleOf({ name, board }) {
  return board ? `${name} on ${board}` : name;
}

/** An entry that stands for a whole run or suite has its name in parentheses. @param {{name: string}} entry */
export function isCase({ name }) {
  return !name.startsWith("(");
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** `Math.max(...numbers)` fails on a long list. @param {number[]} numbers */
export function largest(numbers) {
  return numbers.reduce((a, b) => Math.max(a, b), -Infinity);
}
