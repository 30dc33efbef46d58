import { parseJson } from '../../events/index.js';
// logrus's text format, which containerd and CRI-O write: `time="…" level=info msg="…" key=value`.

/** The index of the quote that closes a string, or the length of a line that was cut short. */
export function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text.charAt(at - 1 - slashes) === '\\') slashes += 1;
    if (slashes % 2 === 0) return at;
  }
  return text.length;
}

function unescaped(body: string): string {
  if (!body.includes('\\')) return body;
  const parsed = parseJson(`"${body}"`);
  if (typeof parsed === 'string') return parsed;
  // Go has escapes that JSON lacks, such as \x1b. Those stay as they were written.
  return body.replace(/\\(["\\n])/g, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped));
}

const KEY = / *([\w.-]{1,128})=/y;

/** Old containerd left quotes unescaped inside values, so a value ends only before another key. */
function valueEnd(text: string, opening: number): number {
  let end = closingQuote(text, opening);
  while (end < text.length - 1) {
    KEY.lastIndex = end + 1;
    if (text.charAt(end + 1) === ' ' && KEY.test(text)) break;
    end = closingQuote(text, end);
  }
  return end;
}

export function parseLogfmt(line: string): Record<string, string> {
  const text = line.trimEnd();
  const fields: Record<string, string> = {};
  let at = 0;
  while (at < text.length) {
    KEY.lastIndex = at;
    const key = KEY.exec(text)?.[1];
    if (key === undefined) break;
    const start = KEY.lastIndex;
    const isQuoted = text.charAt(start) === '"';
    const space = isQuoted ? valueEnd(text, start) + 1 : text.indexOf(' ', start);
    at = space < 0 ? text.length : space;
    fields[key] = isQuoted ? unescaped(text.slice(start + 1, at - 1)) : text.slice(start, at);
  }
  return fields;
}
