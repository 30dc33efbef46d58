// How batches cross between threads. Cloning the objects themselves would cost as much as
// translating them, and would give every fact its own copy of each string.
import type { NodeEvent } from '../../events/index.js';
import type { LogEntry } from '../entry.js';
import type { Translation, Verbosity } from './batch.js';

const LEVELS = ['debug', 'info', 'warning', 'error'] as const;

export interface PackedEntries {
  readonly text: string;
  /** For each entry, the length of its message and its level. */
  readonly codes: Uint32Array;
}

export function packEntries(entries: readonly LogEntry[]): PackedEntries {
  const codes = new Uint32Array(2 * entries.length);
  entries.forEach(({ message, level }, index) => {
    codes[2 * index] = message.length;
    codes[2 * index + 1] = LEVELS.indexOf(level);
  });
  return { text: entries.map(({ message }) => message).join(''), codes };
}

/** Each entry's `line` is its index in the batch. Its true place and time stay with the sender. */
export function* unpackEntries({ text, codes }: PackedEntries): Iterable<LogEntry> {
  for (let line = 0, start = 0; 2 * line < codes.length; line += 1) {
    const message = text.slice(start, (start += codes[2 * line] ?? 0));
    const level = LEVELS[codes[2 * line + 1] ?? 0] ?? 'info';
    yield { file: '', line, program: 'kubelet', at: 0, level, message };
  }
}

export interface PackedTranslation extends Verbosity {
  /** Every distinct key and value, once. */
  readonly values: readonly unknown[];
  /** For each fact: its entry, type, quote and number of fields, then each field's key and value. */
  readonly codes: Uint32Array;
}

export function packTranslation({ observations, ...verbosity }: Translation): PackedTranslation {
  const indexes = new Map<unknown, number>();
  const indexOf = (value: unknown): number => {
    const known = indexes.get(value);
    if (known === undefined) indexes.set(value, indexes.size);
    return known ?? indexes.size - 1;
  };

  const codes: number[] = [];
  for (const observation of observations) {
    const { type, origin } = observation;
    const fields: Readonly<Record<string, unknown>> = observation;
    const start = codes.push(origin?.line ?? 0, indexOf(type), indexOf(origin?.quote), 0);
    for (const key in fields) {
      if (key === 'type' || key === 'at' || key === 'origin') continue;
      codes.push(indexOf(key), indexOf(fields[key]));
    }
    codes[start - 1] = (codes.length - start) / 2;
  }
  return { ...verbosity, values: [...indexes.keys()], codes: Uint32Array.from(codes) };
}

export function unpackTranslation(
  { values, codes, ...verbosity }: PackedTranslation,
  entries: readonly LogEntry[],
): Translation {
  let position = 0;
  const next = (): number => codes[position++] ?? 0;
  const observations: NodeEvent[] = [];
  while (position < codes.length) {
    const entry = entries[next()];
    if (!entry) throw new RangeError('A fact came back for an entry that was not sent');
    const { file, line, program, node } = entry;
    const event: Record<string, unknown> = {};
    event.type = values[next()];
    event.at = entry.at;
    const quote = values[next()];
    event.origin =
      node === undefined ? { file, line, program, quote } : { file, line, program, quote, node };
    for (let count = next(); count > 0; count -= 1) event[String(values[next()])] = values[next()];
    // It is a copy of a fact that this program made.
    observations.push(event as NodeEvent);
  }
  return { ...verbosity, observations };
}
