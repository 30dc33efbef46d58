import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { TapeWriter, type WriterOptions } from '../tape/index.js';
import type { Tape } from './node/driver.js';

export interface FileTape extends Tape {
  close(): void;
}

/** A live tape that `kubetape explain`, `replay`, `verify` and `export` can read as it grows. */
export function openTape(
  path: string,
  options: Pick<WriterOptions, 'node' | 'retention' | 'onWarning'> = {},
): FileTape {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const writer = TapeWriter.open(path, { ...options, kind: 'live' });
  return {
    *recover() {
      for (const batch of writer.recover()) yield* batch.events;
    },
    append: (events) => writer.append(events),
    rotateIfDue: (now, baseline) => writer.rotateIfDue(now, baseline),
    close: () => writer.close(),
  };
}
