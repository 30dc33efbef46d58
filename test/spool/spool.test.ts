import { createCipheriv } from 'node:crypto';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Spool } from '../../src/spool/spool.js';
import { closing } from '../support/tape.js';

/** Too many for memory, since they cannot be compressed. */
const BYTES = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(
  Buffer.alloc(3_000_000),
);

it.each([
  ['a temporary file', undefined],
  ['nowhere to write', '/no/such/folder'],
])('gives back any range of what was written, with %s', (_, folder) => {
  if (folder) vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const spool = closing(new Spool());
  for (let length = 1; spool.size < BYTES.length; length = (length * 7) % 200_003) {
    spool.write(BYTES.subarray(spool.size, spool.size + length));
    const [from, to] = [Math.floor(spool.size / 3), spool.size - (length % 2)];
    if (length % 5 > 0) continue;
    expect(Buffer.concat([...spool.read(from, to)]).equals(BYTES.subarray(from, to))).toBe(true);
  }
  expect(Buffer.concat([...spool.read()]).equals(BYTES)).toBe(true);
  expect([...spool.read(spool.size)]).toEqual([]);
});
