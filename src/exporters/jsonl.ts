import { GENESIS, type Head } from '../tape/format.js';
import { endLine, recordLine } from '../tape/jsonl.js';
import type { Item } from './items.js';

/** The end line comes only after the last record, so an export that failed never has one. */
export function* jsonlLines(items: Iterable<Item>): Generator<string> {
  let head: Head = GENESIS;
  for (const { record } of items) {
    yield `${recordLine(record)}\n`;
    head = record;
  }
  yield `${endLine(head)}\n`;
}
