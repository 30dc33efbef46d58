import { readdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test, vi } from 'vitest';
import { rotateIfFull } from '../../../src/agent/logs/rotation.js';
import { entries, newLog, numbers, textOf, timeAt } from './log-files.js';

const limits = { fileBytesMax: 100, filesMax: 4 };
const filesBeside = (path: string) => readdirSync(dirname(path)).sort();

test('a log below its size is left alone', async () => {
  const path = newLog();
  writeFileSync(path, entries(1, 1));
  const reopen = vi.fn();
  await rotateIfFull(path, limits, reopen);
  expect(reopen).not.toHaveBeenCalled();
  expect(filesBeside(path)).toEqual(['0.log']);
});

test('keeps the newest files, and compresses all but the last two', async () => {
  const path = newLog();
  writeFileSync(path, entries(1, 10));
  for (let round = 1; round <= 5; round++) {
    const reopen = async () => writeFileSync(path, entries(round * 10 + 1, round * 10 + 10));
    await rotateIfFull(path, limits, reopen, timeAt(round));
  }
  expect(filesBeside(path)).toEqual([
    '0.log',
    '0.log.20250101-000003.gz',
    '0.log.20250101-000004.gz',
    '0.log.20250101-000005',
  ]);
  expect(await textOf(path)).toBe(numbers(21, 60));
});

test('puts the log back if the runtime cannot reopen it', async () => {
  const path = newLog();
  writeFileSync(path, entries(1, 10));
  const reopen = () => Promise.reject(new Error('container is not running'));
  await expect(rotateIfFull(path, limits, reopen)).rejects.toThrow('not running');
  expect(filesBeside(path)).toEqual(['0.log']);
});

test('finishes a rotation that a crash cut short', async () => {
  const path = newLog();
  writeFileSync(`${path}.20250101-000001`, entries(1, 10));
  await rotateIfFull(path, limits, async () => writeFileSync(path, entries(11, 11)));
  expect(await textOf(path)).toBe(numbers(1, 11));
});
