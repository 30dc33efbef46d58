// Splits klog's structured text: `"message" key="value" key=bare key={…} key=<` and lines, then `>`.

const PAIRS_MAX = 40;

/** What may follow a closing quote: another key, the end, or the stump of a key that was cut. */
const AFTER_VALUE = / [\w./-]{1,64}=|\n| ?\w{0,64}>? {0,8}$/y;

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - 1 - backslashes] === '\\') backslashes += 1;
  return backslashes % 2 === 1;
}

/**
 * The index of the quote that closes the one at `open`, or -1 if the line was cut first. Markdown
 * eats the backslashes of inner quotes, so what follows a quote counts as well.
 */
export function endOfQuotedValue(text: string, open: number): number {
  let firstBare = -1;
  for (let at = text.indexOf('"', open + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    if (isEscaped(text, at)) continue;
    // A line that was copied from inside quotes keeps the outer one, and perhaps a comma.
    if (at === firstBare + 1 && at >= text.length - 2) return firstBare;
    if (at === text.length - 1) return at;
    AFTER_VALUE.lastIndex = at + 1;
    if (AFTER_VALUE.test(text)) return at;
    firstBare = firstBare === -1 ? at : -2;
  }
  return Math.max(firstBare, -1);
}

const NEXT_KEY = /[\]}] [\w./-]{1,64}=/g;
const BLOCK_END = /\n ?>(?= |\n|$)/g;

function search(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index ?? -1;
}

/** The end of a value that is not in quotes. A struct or list may have spaces inside. */
function bareValueEnd(text: string, start: number): number {
  const first = text[start];
  if (first === '[' || first === '{' || first === '&') {
    const bracket = search(NEXT_KEY, text, start);
    return bracket < 0 ? text.length : bracket + 1;
  }
  const space = text.indexOf(' ', start);
  return space < 0 ? text.length : space;
}

export interface Pairs {
  readonly keys: string[];
  /** Without their quotes, and still escaped. */
  readonly values: string[];
  /** The key whose value has lost its end. */
  cutKey: string | undefined;
}

/** Reads the pairs from `start`, which is just after the message's closing quote. */
export function readPairs(text: string, start: number): Pairs {
  const pairs: Pairs = { keys: [], values: [], cutKey: undefined };
  for (let at = start; at < text.length && pairs.keys.length < PAIRS_MAX;) {
    const equals = text.indexOf('=', at);
    if (equals < 0) break;
    const key = text.slice(at + 1, equals);
    let from = equals + 1;
    let to: number;
    if (text[from] === '"') {
      to = endOfQuotedValue(text, from);
      from += 1;
      at = to + 1;
    } else if (text.startsWith('<\n', from)) {
      from += 2;
      to = search(BLOCK_END, text, from - 1);
      at = text.indexOf('>', to) + 1;
    } else {
      to = at = bareValueEnd(text, from);
    }
    pairs.keys.push(key);
    pairs.values.push(text.slice(from, to < 0 ? undefined : to));
    if (to < 0) {
      pairs.cutKey = key;
      break;
    }
  }
  return pairs;
}
