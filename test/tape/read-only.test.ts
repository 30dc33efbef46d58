import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, it, vi } from 'vitest';
import { eventsOn, newWriter, nth, read } from '../support/tape.js';

// Root may write any file, so no mode can stand in for a read-only disk.
vi.mock('node:fs', async (original) => ({
  ...(await original<object>()),
  accessSync: () => {
    throw new Error('EROFS');
  },
}));

it('a tape on a read-only disk is read as a copy, and a follower learns when that is stale', () => {
  const { path, writer, open } = newWriter();
  writer.append([nth(0)]);
  writer.close();
  expect(eventsOn(path)).toEqual([nth(0)]);
  const reader = read(path);
  expect(readdirSync(dirname(path))).toEqual(['node.tape']);
  reader.checkStillInPlace();

  const returned = open();
  returned.append([nth(1)]);
  expect(() => reader.checkStillInPlace()).toThrow('has changed since');

  const follower = read(path);
  returned.append([nth(2)]);
  follower.checkStillInPlace();
  expect(follower.extent().through).toBe(4);
});
