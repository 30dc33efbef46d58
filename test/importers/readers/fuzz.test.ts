import fc from 'fast-check';
import { isRight } from 'fp-ts/lib/Either.js';
import { describe, expect, it } from 'vitest';
import { decodeEvent, Source } from '../../../src/events/index.js';
import { assemble } from '../../../src/importers/assemble.js';
import { FileReader } from '../../../src/importers/files/file-reader.js';
import { added, CLEAN, factsOf, fixture, JOURNAL } from './support.js';

const SETTINGS = { seed: 20261225, numRuns: 60 };

function readChunks(chunks: Buffer[]) {
  const reader = new FileReader('fuzz');
  for (const chunk of chunks) reader.write(chunk);
  reader.end();
  return assemble([{ content: reader.content, modifiedAt: 1.8e15, named: true }], {});
}
const readText = (text: string) => readChunks([Buffer.from(text)]);

/** The beginnings of everything that a reader looks for. */
const TOKENS = [
  ...['I1225 05:16:01.000000 812 kubelet.go:1] ', 'I9999 99:99:99.999999 ', 'Dec 25 05:16:01 '],
  ...['2026-12-25T05:16:01Z ', '9999-99-99 ', '[ 12.000001] ', 'node-1 ', 'kernel: ', 'a[1]: '],
  ...['time="', 'level=info ', 'msg="', 'k=<', ' >', 'stderr P ', '{a="b"} ', '12:', '> ', '`'],
  ...['{', '}', '[', ']', '"', '\\', ',', ':', ' ', '\t', '-', '- ', 'a', '1', '.', '/', '='],
  ...['{"log":"', '{"ts":1e99,"msg":"', '"items": [', '{"__proto__":', 'apiVersion: v1', 'items:'],
  ...['&a ', '*a ', 'Name:  a', 'time,message', '\x1b[', '\0', '\r', '\ud800', 'é', '\n', '\n'],
];
const junk = fc.array(fc.constantFrom(...TOKENS), { maxLength: 40 }).map((parts) => parts.join(''));

const SAMPLES = [
  JOURNAL.slice(-6000),
  fixture('containerd.log').slice(-4000),
  fixture('pods.json').slice(0, 7000),
  fixture('kubelet.log', 'crash-loop-json').slice(-4000),
  fixture('pod.yaml', 'pasted-node-powered-off'),
  fixture('describe.txt', 'pasted-csi-driver-gone'),
  fixture('journal.txt', 'pasted-kernel-oom'),
];
const edit = fc.tuple(fc.nat(), fc.nat(30), junk);
const damaged = fc
  .tuple(fc.constantFrom(...SAMPLES), fc.array(edit, { maxLength: 8 }))
  .map(([sample, edits]) =>
    edits.reduce((text, [seed, length, insert]) => {
      const at = seed % text.length;
      return text.slice(0, at) + insert + text.slice(at + length);
    }, sample),
  );

describe('any text', () => {
  it('gives valid facts that cite lines which exist', () => {
    const property = fc.property(fc.oneof(junk, damaged), (text) => {
      const { observations, sources } = readText(text);
      for (const source of sources) {
        expect(Source.is(source) && source.unparsed >= 0 && source.unparsed <= source.lines).toBe(
          true,
        );
      }
      for (const event of observations) {
        expect(isRight(decodeEvent(event))).toBe(true);
        expect(event.origin.line).toBeLessThanOrEqual(text.split('\n').length);
      }
    });
    fc.assert(property, { ...SETTINGS, numRuns: 400 });
  });

  it('reads the same however its bytes arrive', () => {
    const bytes = Buffer.from(JOURNAL.replaceAll(/^Dec /gm, '12月 ').slice(-8000));
    const { observations, sources, skipped } = readChunks([bytes]);
    const property = fc.property(fc.array(fc.nat(bytes.length), { maxLength: 30 }), (cuts) => {
      const ends = [...cuts.sort((a, b) => a - b), bytes.length];
      const chunks = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
      expect(readChunks(chunks)).toMatchObject({ observations, sources, skipped });
    });
    fc.assert(property, SETTINGS);
  });

  it('does not stop the log that follows it', () => {
    const property = fc.property(junk, (text) => {
      const { observations } = readText(`${text}\n${added('1225 05:16:01', 'after').repeat(2)}`);
      expect(observations.some(({ pod }) => pod?.name === 'after')).toBe(true);
    });
    fc.assert(property, { ...SETTINGS, numRuns: 400 });
  });

  // With lines this long, a pattern that backtracks would run for hours instead of moments.
  it('is read in linear time when it repeats itself', () => {
    const piece = fc.array(fc.constantFrom(...TOKENS), { minLength: 1, maxLength: 3 });
    const property = fc.property(fc.constantFrom('', ...TOKENS), piece, (start, parts) => {
      const unit = parts.join('').replaceAll('\n', '') || ' ';
      const line = start + unit.repeat(200_000 / unit.length);
      expect(factsOf(readText(`${CLEAN.slice(-900)}${line}\n`)).length).toBeGreaterThan(0);
    });
    fc.assert(property, { ...SETTINGS, numRuns: 150 });
  });
});
