import { describe, expect, it } from 'vitest';
import { newMemory, translateEntry } from '../../../src/importers/messages/index.js';
import { kubetapeJson } from '../../support/cli.js';
import { CLEAN, read, save } from './support.js';

const RECORDS = CLEAN.trimEnd()
  .split(/\n(?=[IWEF]\d{4} )/)
  .slice(1);

function factsOf(messages, level = 'error') {
  const [facts, memory] = [[], newMemory()];
  messages.forEach((message, line) => {
    const entry = {
      file: 'kubelet.log',
      line,
      program: 'kubelet',
      at: 1000 + line,
      level,
      message,
    };
    translateEntry(entry, (fact) => facts.push(fact), memory);
  });
  return facts;
}

describe('a message that repeats', () => {
  it('gives facts of its own, with its own time and line', () => {
    const message = '"Error syncing pod, skipping" err="no space" pod="shop/web"';
    const [first, second] = factsOf([message, message]);
    expect(first).toMatchObject({ type: 'pod.sync-failed', at: 1000, origin: { line: 0 } });
    expect(second).toEqual({ ...first, at: 1001, origin: { ...first.origin, line: 1 } });
  });

  it('is read by its own level', () => {
    expect(factsOf(['Nobody knows this'], 'error')).toHaveLength(1);
    expect(factsOf(['Nobody knows this'], 'info')).toEqual([]);
  });

  it('ties a name to its UID once in each file', () => {
    const message = '"SyncPod enter" pod="shop/web" podUID="2e7eb846-0000-4000-8000-000000000001"';
    expect(factsOf([message, message], 'info')).toHaveLength(1);
    expect(factsOf([message, message], 'info')).toHaveLength(1);
  });

  it('still takes what the line before it said', () => {
    const usage = (percent) =>
      `"Disk usage on image filesystem is over the high threshold, trying to free bytes down to the low threshold" usage=${percent}`;
    const failure =
      '"Image garbage collection failed multiple times in a row" err="wanted to free 9 bytes, but freed 0 bytes"';
    const [first, second] = factsOf([usage(86), failure, usage(97), failure]);
    expect(JSON.stringify(first)).toContain('86');
    expect(JSON.stringify(second)).toContain('97');
  });
});

describe('a line of no format that repeats', () => {
  const failure = (second, volume) =>
    `E0131 12:00:${second}.000000 7 nestedpendingoperations.go:348] Operation for "{volumeName:v podName:p nodeName:}" failed. ` +
    `No retries permitted until 2026-01-31 12:01:${second} +0000 UTC m=+1.5 (durationBeforeRetry 1m0s). ` +
    `Error: UnmountVolume.TearDown failed for volume "${volume}" (UniqueName: "a/b") pod "p" (UID: "u") : exit status 32`;
  /** Lines of one width would look hard-wrapped. */
  const LONG_NAME = 'logs'.repeat(50);
  const OUTPUT = 'Output: umount: target is busy.';

  it('continues each message that it follows', async () => {
    const lines = [
      failure(10, 'data'),
      OUTPUT,
      failure(20, 'data'),
      OUTPUT,
      failure(30, LONG_NAME),
      OUTPUT,
    ];
    const { observations } = await read(`${lines.join('\n')}\n`);
    expect(observations.map(({ name, error, origin }) => [name, error, origin.line])).toEqual([
      ['data', 'exit status 32: umount: target is busy.', 1],
      ['data', 'exit status 32: umount: target is busy.', 3],
      [LONG_NAME, 'exit status 32: umount: target is busy.', 5],
    ]);
  });

  it('is still a message where another program writes it', async () => {
    const text = 'TCP: out of memory -- consider tuning tcp_mem';
    const lines = ['cron[4]', 'kernel'].map((tag) => `Jan 31 12:00:00 node1 ${tag}: ${text}\n`);
    const { observations } = await read(lines.join(''));
    expect(observations).toMatchObject([{ type: 'node.impaired', origin: { line: 2 } }]);
  });
});

describe('a long log', () => {
  const PODS = 400;
  const scenario = RECORDS.slice(RECORDS.findIndex((record) => record.includes('pods=["shop/')));
  const ofPod = (index) =>
    scenario
      .join('\n')
      .replaceAll('shop/', `shop-${index}/`)
      .replaceAll('2e7eb846', 1e7 + index);
  const LONG = `${Array.from({ length: PODS }, (_, index) => ofPod(index)).join('\n')}\n`;

  it('is read whole and in order', async () => {
    const { observations, sources } = await read(LONG);
    const lines = observations.map(({ origin }) => origin.line);
    expect(sources[0].lines).toBeGreaterThan(30_000);
    expect(lines.every((line, index) => line >= (lines[index - 1] ?? 0))).toBe(true);
    const failures = observations.filter(({ type }) => type === 'volume.unmount-failed');
    expect(failures).toHaveLength(LONG.split('TearDown failed').length - 1);
  });

  it('loses no pod', () => {
    const { findings } = kubetapeJson(['explain', ...save({ 'long.log': LONG }).paths]);
    expect(findings.filter(({ code }) => code === 'volume-teardown-failed')).toHaveLength(PODS);
  });
});
