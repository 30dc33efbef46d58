import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadHistories, loadHistory } from '../../src/history/load.js';
import { TapeWriter } from '../../src/tape/index.js';
import { verify } from '../../src/tape/verify.js';
import { incidentPath, kubetape, kubetapeJson, scratchDir } from '../support/cli.js';
import { eventsOn, exportLines, fileWith, newWriter, nth, numbered } from '../support/tape.js';
import { read, readLines, START, tapeWith } from '../support/tape.js';

const [KUBELET, ...OTHERS] = ['kubelet.log', 'containerd.log', 'audit.log', 'pods.json'].map(
  (file) => incidentPath('volume-busy', file),
);
const newPath = () => join(scratchDir(), 'new.tape');
const importTo = (tape: string, ...inputs: string[]) =>
  kubetapeJson(['import', ...inputs, '-o', tape]);
/** A tape does not keep the folders of a file that was given by its absolute path. */
const withoutFolders = (value: unknown) =>
  JSON.parse(JSON.stringify(value), (key, field) => (key === 'file' ? basename(field) : field));
const timelineOf = async (...inputs: string[]) =>
  withoutFolders([...(await loadHistory(inputs)).events]);

describe('evidence', () => {
  it('gives one timeline from files, a tape, its export, or a mix', async () => {
    const [whole, part] = [newPath(), newPath()];
    importTo(whole, KUBELET, ...OTHERS);
    importTo(part, KUBELET);
    const expected = await timelineOf(KUBELET, ...OTHERS);
    expect(await timelineOf(whole)).toEqual(expected);
    expect(await timelineOf(fileWith(exportLines(whole)))).toEqual(expected);
    expect(await timelineOf(...OTHERS, part)).toEqual(expected);
  });

  it('dates a paste by the end of a tape, as by that of a log', () => {
    const [tape, paste] = [newPath(), join(scratchDir(), 'paste.txt')];
    importTo(tape, KUBELET);
    writeFileSync(paste, '5s  Warning  BackOff  pod/web-0  Back-off restarting failed container\n');
    for (const evidence of [KUBELET, tape]) {
      const { findings } = kubetapeJson(['explain', evidence, paste]);
      expect(findings).toContainEqual(
        expect.objectContaining({
          code: 'crash-loop',
          since: expect.stringMatching(/^2026-12-25T05:16/),
        }),
      );
    }
  });

  it('is added once, under whatever path', () => {
    const [tape, copy] = [newPath(), join(scratchDir(), 'copy.log')];
    cpSync(KUBELET, copy);
    const { head } = importTo(tape, KUBELET);
    expect(importTo(tape, KUBELET)).toMatchObject({ added: 0, head });
    expect(importTo(tape, copy, tape)).toMatchObject({ added: 0, head });
  });

  it('from a log that has grown adds its new lines, and counts as one file', async () => {
    const [tape, log] = [newPath(), join(scratchDir(), 'kubelet.log')];
    writeFileSync(log, `${readFileSync(KUBELET, 'utf8').split('\n', 300).join('\n')}\n`);
    importTo(tape, log);
    cpSync(KUBELET, log);
    importTo(tape, log);
    const { events, sources } = await loadHistory([log], { withDigests: true });
    const fromTape = await loadHistory([tape]);
    expect([fromTape.events, fromTape.sources]).toEqual(withoutFolders([events, sources]));
  });

  it('is not added again at other times', () => {
    const [tape, log] = [newPath(), join(scratchDir(), 'kubelet.log')];
    writeFileSync(log, `${readFileSync(KUBELET, 'utf8').split('\n').slice(-20).join('\n')}`);
    const { head } = importTo(tape, log, '--year', '2019');
    const corrected = kubetape(['import', log, '--year', '2020', '-o', tape]);
    expect([corrected.status, corrected.stderr]).toEqual([2, expect.stringContaining('2019')]);
    expect(importTo(tape, log)).toMatchObject({ added: 0, head });
  });

  it('of two nodes stays apart, though their logs name neither', async () => {
    const tapes = ['a', 'b'].map((node, n) => {
      const origin = { file: 'kubelet.log', line: 1, program: 'kubelet' } as const;
      return tapeWith([[{ ...nth(n), origin }]], { kind: 'evidence', node });
    });
    const found = [];
    for await (const { node, events } of loadHistories(tapes)) found.push([node, ...events]);
    expect(found).toMatchObject([
      ['a', nth(0)],
      ['b', nth(1)],
    ]);
  });

  it('that cannot be read makes no tape', () => {
    const tape = newPath();
    expect(kubetape(['import', KUBELET, 'no-such.log', '-o', tape]).status).toBe(2);
    expect(existsSync(tape)).toBe(false);
  });

  it('holds no secret of the pods that it describes', () => {
    const incidents = ['healthy', 'missing-secret-key-1.29'].map((name) => incidentPath(name));
    const tape = newPath();
    expect(readFileSync(join(incidents[1], 'kubelet.log'), 'utf8')).toContain('canary-7f3a9c');
    importTo(tape, ...incidents);
    expect(readFileSync(tape).includes('canary-7f3a9c')).toBe(false);
  });
});

describe('an export', () => {
  it.each(['live', 'evidence'] as const)('of a tape (%s) becomes the same tape again', (kind) => {
    const [lines, tape] = [exportLines(tapeWith([numbered(0, 5)], { kind })), newPath()];
    importTo(tape, fileWith(lines));
    expect(exportLines(tape)).toEqual(lines);
  });

  it('extends an earlier copy of its tape, and no other', () => {
    const [{ path, writer }, archive] = [newWriter({ retention: { bytesMax: 0 } }), newPath()];
    writer.append(numbered(0, 5));
    importTo(archive, fileWith(exportLines(path)));
    writer.rotate(START, [nth(4)]);
    writer.append(numbered(5, 7));
    expect(importTo(archive, fileWith(exportLines(path))).added).toBe(4);
    expect(verify(read(archive))).toMatchObject({ ok: true, head: writer.head.hash });
    expect(eventsOn(archive)).toEqual(numbered(0, 7));
    expect(kubetape(['import', tapeWith([]), '-o', archive]).stderr).toContain('another tape');
  });

  it.each([1, 3, 5])('of a fork with %i records is refused by an archive with 3', (count) => {
    const [{ path, open, writer }, archive] = [newWriter(), newPath()];
    writer.close();
    cpSync(path, archive);
    open().append(numbered(0, count));
    const other = TapeWriter.open(archive, { kind: 'live' });
    other.append(numbered(10, 13));
    other.close();
    const before = exportLines(archive);
    const fork = fileWith(exportLines(path));
    expect(kubetape(['import', fork, '-o', archive]).stderr).toContain('they differ');
    expect(exportLines(archive)).toEqual(before);
  });

  it('that withholds evidence is imported with a warning', () => {
    const tape = tapeWith([numbered(0, 3)], { kind: 'evidence' });
    const input = kubetape(['export', tape, '--pod', 'web-1']).stdout;
    const { status, stderr } = kubetape(['import', '-', '-o', newPath()], { input });
    expect([status, stderr]).toEqual([0, expect.stringContaining('withholds 2 records')]);
  });

  it('that was edited is refused', () => {
    const lines = exportLines(tapeWith([numbered(0, 5)], { kind: 'evidence' }));
    const edited = fileWith(lines.map((line) => line.replace('failure 2', 'failure 7')));
    const { status, stderr } = kubetape(['import', edited, '-o', newPath()]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('damaged at record 4')]);
  });

  it('is read from a pipe', () => {
    const input = exportLines(tapeWith([numbered(0, 5)])).join('\n');
    expect(kubetapeJson(['verify', '-'], { input })).toMatchObject({ ok: true, events: 6 });
    expect(kubetapeJson(['replay', '-'], { input }).pods).toHaveLength(3);
    expect(kubetape(['verify', '-'], { input: '' }).stderr).toContain('is not a jsonl export');
    expect(kubetape(['replay', '-'], { input: '' }).status).toBe(2);
  });

  it('still verifies with a byte-order mark and CRLF', () => {
    const lines = exportLines(tapeWith([numbered(0, 5)])).map((line) => `${line}\r`);
    expect(verify(readLines(lines.with(0, `\ufeff${lines[0]}`))).ok).toBe(true);
  });
});

describe('live tapes', () => {
  it('give a history for each node', async () => {
    const tapes = ['a', 'b'].map((node, n) => tapeWith([[nth(n)]], { node }));
    const found = [];
    for await (const { node, events } of loadHistories(tapes)) found.push([node, ...events]);
    expect(found).toEqual([
      ['a', nth(0)],
      ['b', nth(1)],
    ]);
    expect(await loadHistory(tapes, { node: 'b' })).toMatchObject({ node: 'b', otherNodes: ['a'] });
    await expect(loadHistory(tapes, { node: 'c' })).rejects.toThrow('it has a, b');
  });

  it('do not mix with evidence', async () => {
    await expect(loadHistory([tapeWith([]), KUBELET])).rejects.toThrow('is a live tape');
  });
});

it('loads neither SQLite nor NATS for plain files', () => {
  const env = { ...process.env, NODE_DEBUG: 'module' };
  const loadedFor = (input: string) => kubetape(['replay', input], { env }).stderr;
  expect(loadedFor(tapeWith([[nth(0)]]))).toContain('better-sqlite3');
  expect(loadedFor(KUBELET)).not.toMatch(/better-sqlite3|@nats-io/);
});
