// A run of kubelet messages, which either thread can translate with the same result.
import type { NodeEvent } from '../../events/index.js';
import type { LogEntry } from '../entry.js';
import { newMemory, translateEntry, type Memory } from '../messages/index.js';

export type Verbosity = Pick<Memory, 'verbosityFlag' | 'verbositySeen'>;

export interface Translation extends Verbosity {
  readonly observations: readonly NodeEvent[];
}

export function translateBatch(entries: Iterable<LogEntry>): Translation {
  const memory = newMemory();
  const observations: NodeEvent[] = [];
  const emit = (observation: NodeEvent): void => void observations.push(observation);
  for (const entry of entries) translateEntry(entry, emit, memory);
  return { observations, verbosityFlag: memory.verbosityFlag, verbositySeen: memory.verbositySeen };
}
