import { randomUUID } from 'node:crypto';
import { openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt } from './errors.js';

/** Opens a file that has no name, so that it is gone however the process ends. */
export function openScratchFile(): number {
  const path = join(tmpdir(), `kubetape-${randomUUID()}`);
  const fd = attempt('write', path, () => openSync(path, 'wx+', 0o600));
  rmSync(path);
  return fd;
}

/** Returns the position after what it wrote. */
export function writeScratch(fd: number, bytes: Uint8Array, position: number): number {
  for (let done = 0; done < bytes.length;) {
    done += attempt('write', tmpdir(), () =>
      writeSync(fd, bytes, done, bytes.length - done, position + done),
    );
  }
  return position + bytes.length;
}
