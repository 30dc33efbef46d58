// Logs repeat themselves, so what has been worked out from a text is kept for a while.

/**
 * A slice of a string is a view of the whole, so one id cut from a line would hold its file's chunk
 * in memory. Every string that outlives its line is copied here.
 */
export const detach = (text: string): string => [text.slice(0, 1), text.slice(1)].join('');

/** A pod's lines come close together, so a small cache finds nearly every repeat. */
const SLOTS = 1021;
/** Longer texts are rare, and would make a cache large. */
const TEXT_CHARS_MAX = 2048;
const SAMPLED_CHARS = 12;

/** A `Map` reads all of a key to hash it, which takes about as long as it does to parse a line. */
function fingerprintOf(text: string): number {
  const step = Math.ceil(text.length / SAMPLED_CHARS);
  let fingerprint = text.length;
  for (let at = text.length - 1; at >= 0; at -= step) {
    fingerprint = (fingerprint * 31 + text.charCodeAt(at)) & 0xffffff;
  }
  return fingerprint;
}

interface Entry<Value> {
  readonly fingerprint: number;
  readonly text: string;
  readonly value: Value;
}

/** A cache of a fixed size. Each text has one slot, and takes it from whichever was there. */
export class RecentTexts<Value> {
  private readonly slots = Array.from<Entry<Value> | undefined>({ length: SLOTS });

  find(text: string): Entry<Value> | undefined {
    const fingerprint = fingerprintOf(text);
    const entry = this.slots[fingerprint % SLOTS];
    return entry?.fingerprint === fingerprint && entry.text === text ? entry : undefined;
  }

  /** The text must be detached. */
  keep(text: string, value: Value): void {
    if (text.length > TEXT_CHARS_MAX) return;
    const fingerprint = fingerprintOf(text);
    this.slots[fingerprint % SLOTS] = { fingerprint, text, value };
  }
}

/** Remembers recent results of `compute`, which is given a detached copy of its argument. */
export function cached<Value>(compute: (text: string) => Value): (text: string) => Value {
  const recent = new RecentTexts<Value>();
  return (text) => {
    const known = recent.find(text);
    if (known) return known.value;
    const copy = detach(text);
    const value = compute(copy);
    recent.keep(copy, value);
    return value;
  };
}

/** A detached copy, shared with other facts that hold the same text. */
export const intern = cached((text) => text);

/**
 * Reads the start of a text, which is most often that of the text before: the same second, or the
 * same program. What `pattern` matches must not depend on what follows the match.
 */
export function repeatedStart<Value>(
  pattern: RegExp,
  read: (match: RegExpExecArray) => Value,
): (text: string) => Value | undefined {
  let last: { readonly start: string; readonly value: Value } | undefined;
  return (text) => {
    if (last?.start === text.slice(0, last?.start.length)) return last.value;
    const match = pattern.exec(text);
    if (!match) return undefined;
    last = { start: match[0], value: read(match) };
    return last.value;
  };
}
