import { indentOf } from './block.js';

type Path = readonly (string | number)[];

interface Range {
  readonly start: number;
  readonly end: number;
}

/**
 * Finds a field's line in indented JSON or YAML by its indentation alone, which costs far less
 * than a parser that keeps positions. It gives the nearest parent that it can find.
 */
export function lineFinder(text: string, firstLine: number): (path: Path) => number {
  let lines: readonly string[] | undefined;
  return (path) => {
    lines ??= text.split('\n');
    let line = 0;
    let range: Range = { start: lines[0]?.trim() === '{' ? 1 : 0, end: lines.length };
    for (const step of path) {
      const found =
        typeof step === 'number' ? findItem(lines, range, step) : findKey(lines, range, step);
      if (!found) break;
      line = found.line;
      range = found.inside;
    }
    return firstLine + line;
  };
}

interface Found {
  readonly line: number;
  readonly inside: Range;
}

/** A YAML item's first key stands after its dash, in the same column as its other keys. */
const keyColumn = (text: string): number => /^\s*(?:- )?/.exec(text)?.[0].length ?? 0;

function endOf(lines: readonly string[], range: Range, isInside: (text: string) => boolean): Range {
  let end = range.start;
  while (end < range.end && (lines[end] === '' || isInside(lines[end] ?? ''))) end += 1;
  return { start: range.start, end };
}

function findKey(lines: readonly string[], { start, end }: Range, key: string): Found | undefined {
  const column = keyColumn(lines[start] ?? '');
  for (let line = start; line < end; line += 1) {
    const text = lines[line] ?? '';
    const isKey = text.startsWith(`"${key}":`, column) || text.startsWith(`${key}:`, column);
    if (!isKey || keyColumn(text) !== column) continue;
    return { line, inside: endOf(lines, { start: line + 1, end }, (t) => keyColumn(t) > column) };
  }
  return undefined;
}

function findItem(
  lines: readonly string[],
  { start, end }: Range,
  index: number,
): Found | undefined {
  const column = indentOf(lines[start] ?? '');
  let count = 0;
  for (let line = start; line < end; line += 1) {
    const text = lines[line] ?? '';
    if (indentOf(text) !== column || /^\s*[}\]]/.test(text) || count++ < index) continue;
    const inside = endOf(lines, { start: line + 1, end }, (next) => indentOf(next) > column);
    return { line, inside: text.startsWith('-', column) ? { ...inside, start: line } : inside };
  }
  return undefined;
}
