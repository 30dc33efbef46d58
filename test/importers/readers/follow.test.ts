import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { followEvidence } from '../../../src/importers/follow.js';
import { BIN } from '../../support/cli.js';
import { added, CLEAN, save } from './support.js';

const line = (pod) => added('1225 05:16:01', pod);

function follow(content) {
  const [path] = save({ 'kubelet.log': content }).paths;
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const watcher = () => ({ take: () => expect.unreachable(), look: (evidence) => evidence });
  const answers = followEvidence([path], { intervalMs: 5, signal: stop.signal }, watcher)[
    Symbol.asyncIterator
  ]();
  /** The pods and their lines, once that one is among them. */
  const until = async (wanted) => {
    for (;;) {
      const { observations } = (await answers.next()).value;
      const seen = observations.map(({ pod, origin }) => `${pod.name}:${origin.line}`);
      if (observations.some(({ pod }) => pod.name === wanted)) return seen;
    }
  };
  return { path, stop, answers, until };
}

describe('following', () => {
  it('gives what is there, then what is appended, and waits for half a line', async () => {
    const { path, until, stop, answers } = follow(line('a') + line('b').slice(0, 85));
    expect(await until('a')).toEqual(['a:1']);
    appendFileSync(path, line('b').slice(85));
    expect(await until('b')).toEqual(['a:1', 'b:2']);
    stop.abort();
    expect((await answers.next()).done).toBe(true);
  });

  it('finishes a rotated file before it goes on with the new one', async () => {
    const { path, until } = follow(line('a'));
    await until('a');
    renameSync(path, `${path}.1`);
    appendFileSync(`${path}.1`, line('b'));
    writeFileSync(path, line('c'));
    expect(await until('c')).toEqual(['a:1', 'b:2', 'c:1']);
  });

  it('starts again in a file that was truncated, even if it has grown back', async () => {
    const { path, until } = follow(line('a'));
    await until('a');
    writeFileSync(path, line('b') + line('c'));
    expect(await until('c')).toEqual(['a:1', 'b:1', 'c:2']);
  });

  it('waits for a file that is still empty', async () => {
    const { path, until } = follow('');
    const seen = until('a');
    setImmediate(() => appendFileSync(path, line('a')));
    expect(await seen).toEqual(['a:1']);
  });

  it('ends when nothing can grow', async () => {
    const { until, answers } = follow(gzipSync(line('a')));
    expect(await until('a')).toEqual(['a:1']);
    expect((await answers.next()).done).toBe(true);
  });

  it('diagnoses a pipe while it is open, and ends with it', async () => {
    const child = spawn(process.execPath, [BIN, 'explain', '--follow', '--json', '-']);
    onTestFinished(() => void child.kill());
    child.stdin.write(CLEAN);
    let output = '';
    while (!output.includes('volume-teardown-failed')) output += await once(child.stdout, 'data');
    child.stdin.end();
    expect(await once(child, 'exit')).toEqual([0, null]);
  });
});
