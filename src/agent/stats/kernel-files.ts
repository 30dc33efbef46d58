// Synchronous on purpose: these files are kernel memory, and answer faster than a thread pool.
import { readFileSync } from 'node:fs';

/** Undefined if it cannot be read, as when its cgroup or process has just gone. */
export function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return undefined;
  }
}

/** The number that the file begins with. Undefined for a word, such as `max`. */
export function numberIn(path: string): number | undefined {
  const digits = /^\d+/.exec(textOf(path) ?? '')?.[0];
  return digits === undefined ? undefined : Number(digits);
}

export type KernelCounters = Partial<Record<string, number>>;

/** Lines of a name and a number, as in `memory.stat` and `/proc/meminfo`. */
export function tableIn(path: string): KernelCounters {
  const table: KernelCounters = {};
  for (const [, name = '', value] of textOf(path)?.matchAll(/^(\w+):? +(\d+)/gm) ?? []) {
    table[name] = Number(value);
  }
  return table;
}

export const times = (value: number | undefined, factor: number): number | undefined =>
  value === undefined ? undefined : value * factor;

/** The share of time spent stalled over three spans, in percent, and the total in microseconds. */
export type Stalls = Readonly<Record<'avg10' | 'avg60' | 'avg300' | 'total', number>>;

/** Pressure stall information: while `some` of the tasks waited, and while all of them did. */
export type PressureStalls = Partial<Record<'some' | 'full', Stalls>>;

const STALLS = /^(some|full) avg10=(\S+) avg60=(\S+) avg300=(\S+) total=(\d+)/gm;

export function stallsIn(path: string): PressureStalls | undefined {
  const lines = [...(textOf(path)?.matchAll(STALLS) ?? [])].map(([, kind = '', ...figures]) => {
    const [avg10 = 0, avg60 = 0, avg300 = 0, total = 0] = figures.map(Number);
    return [kind, { total, avg10, avg60, avg300 }] as const;
  });
  return lines.length > 0 ? Object.fromEntries(lines) : undefined;
}
