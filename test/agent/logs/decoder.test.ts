import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogDecoder } from '../../../src/agent/logs/decoder.js';
import { entry, timeAt } from './log-files.js';

const decoded = (text: string, filter = {}) =>
  new LogDecoder(filter).decode(Buffer.from(text)).toString();

test('joins the parts of a long line, and stamps it once', () => {
  const file = entry(1, 'ab', 'stdout', 'P') + entry(2, 'cd') + entry(3, '');
  expect(decoded(file)).toBe('abcd\n\n');
  expect(decoded(file, { timestamps: true })).toBe(
    '2025-01-01T00:00:01.000000000Z abcd\n2025-01-01T00:00:03.000000000Z \n',
  );
});

test('keeps the zone, and pads the time to nanoseconds', () => {
  const file = '2025-01-01T02:00:00+02:00 stderr F x\n2025-01-01T00:00:00.12345678Z stdout F y\n';
  expect(decoded(file, { timestamps: true })).toBe(
    '2025-01-01T02:00:00.000000000+02:00 x\n2025-01-01T00:00:00.123456780Z y\n',
  );
});

test('filters by stream and by time', () => {
  const file = entry(1, 'old') + entry(2, 'out') + entry(3, 'err', 'stderr');
  expect(decoded(file, { stream: 'stderr' })).toBe('err\n');
  expect(decoded(file, { since: timeAt(2).getTime() * 1000 })).toBe('out\nerr\n');
});

test('passes over damaged lines', () => {
  expect(decoded(`${entry(1, 'a')}\n${'\0'.repeat(500)}\nnoise\n${entry(2, 'b')}`)).toBe('a\nb\n');
});

test('gives back any bytes, wherever the file is cut into chunks', () => {
  const line = fc.uint8Array({ maxLength: 200 }).map((bytes) => bytes.filter((b) => b !== 10));
  const property = fc.property(fc.array(line), fc.integer({ min: 1, max: 120 }), (lines, size) => {
    const header = Buffer.from(entry(1, '').slice(0, -1));
    const newline = Buffer.from('\n');
    const file = Buffer.concat(lines.flatMap((bytes) => [header, bytes, newline]));
    const decoder = new LogDecoder({});
    const output = [];
    for (let at = 0; at < file.length; at += size) {
      output.push(decoder.decode(file.subarray(at, at + size)));
    }
    return Buffer.concat(output).equals(Buffer.concat(lines.flatMap((bytes) => [bytes, newline])));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
