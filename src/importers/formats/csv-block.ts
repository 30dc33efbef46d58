import { MESSAGE_CHARS_MAX } from '../limits.js';
import { isMessageKey, keyOfColumn } from '../wrappers/envelopes.js';
import { isKlog } from './klog.js';
import type { Block, TakePiece } from './block.js';

const HEADER = /^"? ?[@\w][\w@./ [\]-]{0,127}"?([,;\t])/;

/** The cells of a row, or undefined while a quoted cell is still open. */
function splitRow(row: string, separator: string): string[] | undefined {
  const cells: string[] = [];
  for (let start = 0; start <= row.length;) {
    if (row.startsWith(' "', start)) start += 1;
    const isQuoted = row[start] === '"';
    const closing = isQuoted ? endOfQuoted(row, start) : start;
    if (closing < 0) return undefined;
    const next = row.indexOf(separator, closing);
    const end = next < 0 ? row.length : next;
    cells.push(
      isQuoted ? row.slice(start + 1, closing).replaceAll('""', '"') : row.slice(start, end),
    );
    start = end + 1;
  }
  return cells;
}

function endOfQuoted(row: string, opening: number): number {
  let at = row.indexOf('"', opening + 1);
  while (at >= 0 && row[at + 1] === '"') at = row.indexOf('"', at + 2);
  return at;
}

/** Starts a block if the line is the header of a log store's CSV export. */
export function openCsv(header: string, take: TakePiece): Block | undefined {
  const separator = HEADER.exec(header)?.[1];
  const columns =
    separator === undefined ? undefined : splitRow(header, separator)?.map(keyOfColumn);
  if (!separator || !columns?.some(isMessageKey)) return undefined;

  let row: { text: string; readonly line: number; lines: number } | undefined;
  const endRow = (cells: readonly string[] | undefined): void => {
    const value = cells && Object.fromEntries(columns.map((name, index) => [name, cells[index]]));
    if (row) take({ format: 'csv', value, line: row.line, lines: row.lines });
    row = undefined;
  };
  return {
    push(text, number) {
      if (!row && (text === header || text === '')) return true;
      if (!row && isKlog(text) && splitRow(text, separator)?.length !== columns.length) {
        return false;
      }
      // Only a quote can close an open cell, so other lines need no second look at the row.
      const mayEnd = !row || text.includes('"');
      row = row
        ? { ...row, text: `${row.text}\n${text}`, lines: row.lines + 1 }
        : { text, line: number, lines: 1 };
      const cells = mayEnd ? splitRow(row.text, separator) : undefined;
      if (cells || row.text.length > MESSAGE_CHARS_MAX) endRow(cells);
      return true;
    },
    end: () => endRow(undefined),
    isUnfinished: true,
  };
}
