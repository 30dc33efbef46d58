// Translates log entries into facts, by the message tables of the program that wrote them.
import type { Fact, NodeEvent, Origin, Program } from '../../events/index.js';
import type { Emit, LogEntry } from '../entry.js';
import { kubeletRows, readUnlistedKubeletLine } from './kubelet/index.js';
import { Line } from './line.js';
import { newMemory, type Memory } from './memory.js';
import { quoteFor } from './quote.js';
import { containerdRows } from './runtimes/containerd.js';
import { crioRows } from './runtimes/cri-o.js';
import { kernelRows, systemdRows } from './system.js';
import { Table, type Facts, type Row } from './table.js';

export { newMemory, verbosityOf, type Memory } from './memory.js';

export const ROWS: Readonly<Partial<Record<Program, readonly Row[]>>> = {
  kubelet: kubeletRows,
  containerd: containerdRows,
  'cri-o': crioRows,
  kernel: kernelRows,
  systemd: systemdRows,
};

const TABLES = new Map(Object.entries(ROWS).map(([program, rows]) => [program, new Table(rows)]));

const isList = (facts: Facts): facts is readonly (Fact | undefined)[] => Array.isArray(facts);

function stamp(fact: Fact, line: Line): NodeEvent {
  const { file, line: number, program, node, at } = line.entry;
  const quote = quoteFor(line, fact);
  const origin: Origin =
    node === undefined
      ? { file, line: number, program, quote }
      : { file, line: number, program, quote, node };
  // Rows build a new object for each fact, and copying it would cost more than reading the line.
  const event = fact as Fact & { at: number; origin: Origin };
  event.at = at;
  event.origin = origin;
  return event;
}

function noteVerbosity({ fields }: LogEntry, row: Row | undefined, memory: Memory): void {
  const level = typeof fields?.v === 'number' ? fields.v : (row?.v ?? 0);
  if (Number.isSafeInteger(level) && level > (memory.verbositySeen ?? -1)) {
    memory.verbositySeen = level;
  }
}

/**
 * Emits what the entry says, and tells whether it was understood: it gave a fact, or is known to
 * be routine. Pass the same `memory` with every entry of a file.
 */
export function translateEntry(entry: LogEntry, emit: Emit, memory = newMemory()): boolean {
  const line = new Line(entry, memory);
  const row = TABLES.get(entry.program)?.find(line);
  let facts = row?.gives?.(line);
  if (entry.program === 'kubelet') {
    noteVerbosity(entry, row, memory);
    if (!row) facts = readUnlistedKubeletLine(line);
  }
  if (isList(facts)) {
    for (const fact of facts) if (fact) emit(stamp(fact, line));
  } else if (facts) {
    emit(stamp(facts, line));
  }
  return row !== undefined || facts !== undefined;
}
