import { appendFileSync, createReadStream, writeFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ByteSpool } from '../../src/importers/files/spool.js';
import { explanationOf } from '../../src/library/explain-json.js';
import { reportsOf } from '../../src/library/follow.js';
import { readReport } from '../../src/library/report.js';
import { Spool } from '../../src/spool/spool.js';
import { save } from '../importers/readers/support.js';
import { longLogs, recorded, RECORDINGS } from '../support/long-logs.js';

const SMALL = {
  batchSizes: { whole: 50, head: 10, batch: 20 },
  windowSizes: { window: 100, lookAhead: 20, pod: 40, idle: 10, finished: 2 },
};
const WHOLE = { batchSizes: { whole: Infinity, head: Infinity, batch: Infinity } };
const JANUARY = new Date('2026-01-31T00:00:00Z');

const rounds = (name, count, more = {}) =>
  Array.from({ length: count }, () => ({ recording: recorded(name), pauseSeconds: 400, ...more }));
const kubeletLog = (...lists) => longLogs(lists.flat())['kubelet.log'];
const linesOf = (text) => text.split(/^(?=[IWEF]\d{4} )/m);

const BUSY_NODE = kubeletLog(
  rounds('healthy', 12),
  rounds('volume-busy', 1),
  rounds('healthy', 12),
);

/** Checks that the stream gives the answer of the whole sorted set, and returns the stream's. */
async function streamed(paths, options = {}) {
  const whole = await readReport(paths, { ...options, ...WHOLE });
  const report = await readReport(paths.toReversed(), { ...options, ...SMALL });
  expect(explanationOf(report)).toEqual(explanationOf(whole));
  expect(whole.nodes[0].context.dropped).toBeUndefined();
  const { context, findings } = report.nodes[0];
  return { dropped: context.dropped?.pods, held: context.node.pods.size, findings, report };
}

const explainFiles = (files, options) => streamed(save(files, JANUARY).paths, options);

describe('a long input', () => {
  it('gives the findings of a fold of the whole sorted set', async () => {
    const names = RECORDINGS.map(({ name }) => name);
    const healthy = names.filter((name) => /^healthy|^same-name/.test(name));
    const round = fc.record({
      name: fc.oneof(fc.constantFrom(...names), fc.constantFrom(...healthy)),
      pauseSeconds: fc.constantFrom(5, 120, 900),
    });
    const story = fc.array(round, { minLength: 8, maxLength: 12 });
    const dropped = [];
    await fc.assert(
      fc.asyncProperty(story, fc.boolean(), fc.nat(2), async (played, keepsNames, more) => {
        const logs = longLogs(
          played.map((each) => ({ ...each, recording: recorded(each.name), keepsNames })),
        );
        const files = Object.entries(logs).slice(0, 1 + more);
        dropped.push((await explainFiles(Object.fromEntries(files))).dropped);
      }),
      { seed: 20, numRuns: 15, endOnFailure: true },
    );
    // Read whole, it could not have differed.
    expect(dropped.filter((pods) => pods !== undefined).length).toBeGreaterThan(12);
  }, 120_000);

  it('holds the pods that live or have findings, and counts the rest', async () => {
    const short = await explainFiles({ 'kubelet.log': BUSY_NODE });
    const longer = kubeletLog(
      rounds('healthy', 12),
      rounds('volume-busy', 1),
      rounds('healthy', 36),
    );
    const long = await explainFiles({ 'kubelet.log': longer });
    expect(long.findings[0].code).toBe('volume-teardown-failed');
    const { context } = long.report.nodes[0];
    const gone = [...context.node.pods.values()].filter(
      ({ position }) => position.state === 'deleted',
    );
    // The slowest starts and deletions, the static pod and the latest few.
    expect(gone.length).toBeLessThan(long.dropped);
    expect(long.dropped).toBeGreaterThan(2 * short.dropped);
  });

  it('counts every attempt of a flood', async () => {
    const retry = linesOf(recorded('volume-busy').kubelet).filter((line) =>
      /UnmountVolume/.test(line),
    );
    const again = { ...recorded('volume-busy'), kubelet: retry.join('') };
    const flood = Array.from({ length: 100 }, () => ({ recording: again, keepsPods: true }));
    const { dropped, findings } = await explainFiles({
      'kubelet.log': kubeletLog(rounds('volume-busy', 1), flood),
    });
    expect(dropped).toBeDefined();
    expect(findings[0].attempts).toBeGreaterThan(500);
  });

  describe('with a pod that fails under a new id each time', () => {
    const idOf = (kind, run) => `${kind}${run}f`.padEnd(64, '0');
    const runs = (linesAt) =>
      Array.from({ length: 300 }, (_, run) =>
        linesAt(new Date(Date.UTC(2026, 0, 1, 0, run)).toISOString(), run).join(''),
      ).join('');

    it('keeps the line that says whose a failure was', async () => {
      const log = runs((iso, run) => {
        const head = `0101 ${iso.slice(11, 19)}.000000 1 kubelet.go:1]`;
        return [
          `E${head} "StartContainer from runtime service failed" err="rpc error: code = Unknown desc = no such file" containerID="${idOf('c', run)}"\n`,
          `E${head} "Error syncing pod, skipping" err="failed to \\"StartContainer\\" for \\"app\\" with RunContainerError: \\"no such file\\"" pod="ml/infer-1" podUID="8789136c-aa39-445d-855d-a21a53a20064"\n`,
        ];
      });
      expect(await explainFiles({ 'kubelet.log': log })).toMatchObject({ dropped: 0, held: 1 });
    });

    it('keeps the sandbox that says whose a container was', async () => {
      const log = runs((iso, run) => {
        const [sandbox, ...containers] = ['a', 'b', 'c'].map((kind) => `\\"${idOf(kind, run)}\\"`);
        return [
          `RunPodSandbox for &PodSandboxMetadata{Name:db-0,Uid:26f146e5-5199-42e0-bf4a-f0f09b408ba1,Namespace:shop,Attempt:${run},} returns sandbox id ${sandbox}`,
          ...containers.map(
            (id, index) =>
              `CreateContainer within sandbox ${sandbox} for &ContainerMetadata{Name:app-${index},Attempt:${run},} returns container id ${id}`,
          ),
          `RemovePodSandbox ${sandbox} returns successfully`,
          ...containers.map((id) => `RemoveContainer for ${id} returns successfully`),
        ].map(
          (text, step) => `time="${iso.replace('.000', `.00${step}`)}" level=info msg="${text}"\n`,
        );
      });
      expect(await explainFiles({ 'containerd.log': log })).toMatchObject({ dropped: 0, held: 1 });
    });
  });

  it.each([
    { at: '+1h' },
    { at: '-45m' },
    { since: '1h' },
    { pod: 'shop-3/*' },
    { isShared: true },
  ])('answers %j as a short one does', async (options) => {
    expect((await explainFiles({ 'kubelet.log': BUSY_NODE }, options)).dropped).toBeDefined();
  });

  it('merges rotated and compressed logs, in an archive too', async () => {
    const lines = linesOf(BUSY_NODE);
    const third = Math.floor(lines.length / 3);
    const { folder, paths } = save(
      {
        'logs/kubelet.log': lines.slice(2 * third).join(''),
        // The two overlap.
        'logs/kubelet.log.1': lines.slice(third, 2 * third + 50).join(''),
        'logs/kubelet.log.2.gz': gzipSync(lines.slice(0, third).join('')),
      },
      JANUARY,
    );
    expect((await streamed(paths)).dropped).toBeGreaterThan(20);
    spawnSync('tar', ['czf', 'logs.tgz', 'logs'], { cwd: folder });
    expect((await streamed([join(folder, 'logs.tgz')])).dropped).toBeGreaterThan(20);
  });

  it('keeps the logs of two nodes apart', async () => {
    const journal = (host, log) => log.replace(/^(?=.)/gm, `Jan 01 00:00:00 ${host} kubelet[1]: `);
    const other = kubeletLog(rounds('oom', 1), rounds('same-name', 20)).replaceAll(
      'node-1',
      'node-2',
    );
    const { report } = await explainFiles({
      'a.log': journal('node-1', BUSY_NODE),
      'b.log': journal('node-2', other),
    });
    expect(report.nodes.map(({ context }) => context.dropped?.pods > 0)).toEqual([true, true]);
  });

  it('parts two logs that name their nodes only late', async () => {
    const late = (name) =>
      linesOf(kubeletLog(rounds(name, 12)))
        .slice(300)
        .join('');
    const other = late('same-name').replaceAll('node-1', 'node-2');
    const nameless = (log) =>
      log.replace(/^.*node-\d.*\n/gm, (line, at) => (at < log.length / 2 ? '' : line));
    const { report } = await explainFiles({
      'a.log': nameless(late('oom')),
      'b.log': nameless(other),
    });
    expect(report.nodes.map(({ name }) => name)).toEqual(['node-1', 'node-2']);
  });

  it('finds the zone of a log from another program’s, however far in they meet', async () => {
    const logs = longLogs([...rounds('healthy', 20), ...rounds('volume-busy', 1)]);
    const ahead = longLogs(
      [...rounds('healthy', 20), ...rounds('volume-busy', 1)],
      Date.UTC(2026, 0, 1, 8),
    );
    const { dropped, report } = await explainFiles({
      'kubelet.log': ahead['kubelet.log'].replaceAll(' m=+', ' '),
      'containerd.log': logs['containerd.log'].split('\n').slice(-150).join('\n'),
    });
    expect(dropped).toBeGreaterThan(20);
    expect(explanationOf(report).sources.map(({ assumedZone }) => assumedZone)).toContain('+08:00');
  });

  it('is still streamed if its zone shows only late', async () => {
    const lines = linesOf(BUSY_NODE);
    const log = lines.map((line, index) =>
      index < lines.length / 2
        ? line.replaceAll(' m=+', ' ')
        : line.replaceAll('+0000 UTC', '+0800 CST'),
    );
    expect((await explainFiles({ 'kubelet.log': log.join('') })).dropped).toBeGreaterThan(20);
  });

  it('is read again, whole, if it is out of order', async () => {
    const lines = linesOf(BUSY_NODE);
    const half = Math.floor(lines.length / 2);
    const swapped = [...lines.slice(half), ...lines.slice(0, half)].join('');
    const { dropped, findings } = await explainFiles({ 'kubelet.log': swapped });
    expect(dropped).toBeUndefined();
    expect(findings[0].code).toBe('volume-teardown-failed');
  });

  describe('whose stamps go back', () => {
    const lines = linesOf(BUSY_NODE.replace(/^([IWEF]\d{4} \S+) +\d+/gm, '$1 900'));
    const middle = lines.findIndex((line) => /^.0101 01:1.*SyncLoop DELETE/.test(line));

    it('is still streamed if its clock was put back', async () => {
      const putBack = (line) =>
        line.replace(/(?<=^.0101 )\d\d/, (hour) => `${hour - 1}`.padStart(2, '0'));
      const log = [...lines.slice(0, middle), ...lines.slice(middle).map(putBack)].join('');
      const { dropped } = await explainFiles({ 'kubelet.log': log }, { timezone: 'UTC' });
      expect(dropped).toBeGreaterThan(20);
    });

    it.each([
      ['overlaps it', [...lines.slice(0, middle + 2000), ...lines.slice(middle)]],
      ['lies within it', [...lines, ...lines.slice(middle, middle + 500)]],
    ])('is read whole if a second copy %s', async (_, log) => {
      expect((await explainFiles({ 'kubelet.log': log.join('') })).dropped).toBeUndefined();
    });
  });

  it('lets go of an archive’s members that it never came to', async () => {
    const lines = linesOf(BUSY_NODE);
    const later = longLogs(rounds('healthy', 4), Date.UTC(2026, 0, 9))['kubelet.log'];
    const swapped = [...lines.slice(3000), ...lines.slice(0, 3000)].join('');
    const { folder } = save({ 'a.log': swapped, 'b.log': later }, JANUARY);
    spawnSync('tar', ['cf', 'logs.tar', 'a.log', 'b.log'], { cwd: folder });
    const [written, closed] = ['write', 'close'].map((name) => vi.spyOn(Spool.prototype, name));
    onTestFinished(() => vi.restoreAllMocks());
    await readReport([join(folder, 'logs.tar')], SMALL);
    const spools = new Set(written.mock.contexts);
    expect(spools.size).toBeGreaterThan(1);
    expect([...spools].filter((spool) => !closed.mock.contexts.includes(spool))).toEqual([]);
  });

  describe('with a late line about a pod that is long gone', () => {
    const [, uid] = /Cleaned up orphaned pod volumes dir" podUID="([\w-]+)"/.exec(BUSY_NODE);
    const withLast = (message) => ({
      'kubelet.log': `${BUSY_NODE}E0102 00:00:00.000000 1 kubelet_volumes.go:1] ${message}\n`,
    });

    it('does not take it for a new pod', async () => {
      const late = `"Cleaned up orphaned pod volumes dir" podUID="${uid}" path="/var/lib/kubelet/pods/${uid}/volumes"`;
      expect((await explainFiles(withLast(late))).dropped).toBeGreaterThan(20);
    });

    it('names the pod if the line is a failure', async () => {
      const late = `"There were many similar errors. Turn up verbosity to see them." err="orphaned pod \\"${uid}\\" found, but volume paths are still present on disk" numErrs=1`;
      const { findings } = await explainFiles(withLast(late));
      const orphan = findings.find(({ code }) => code === 'orphaned-pod-directory');
      expect(orphan.pods[0].ref).toMatchObject({ uid, name: expect.any(String) });
    });
  });
});

describe('following a long log', () => {
  const lines = linesOf(
    kubeletLog(rounds('healthy', 24), rounds('volume-released', 1), rounds('volume-busy', 1)),
  );
  const codesOf = ({ nodes }) => nodes[0].findings.map(({ code, state }) => `${code} ${state}`);

  async function follow(first, rest) {
    const [path] = save({ 'kubelet.log': first.join('') }, JANUARY).paths;
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const options = { ...SMALL, intervalMs: 5, year: 2026 };
    const reports = reportsOf([path], options, stop.signal)[Symbol.asyncIterator]();
    let report = (await reports.next()).value;
    expect(codesOf(report)).toEqual([]);
    appendFileSync(path, rest.join(''));
    const end = (await readReport([path], { ...options, ...WHOLE })).nodes[0];
    const told = new Set();
    while (report.nodes[0].context.now < end.context.now) {
      report = (await reports.next()).value;
      for (const code of codesOf(report)) told.add(code);
    }
    const isOpen = (code) => code.endsWith('open');
    expect(codesOf(report).filter(isOpen)).toEqual(['volume-teardown-failed open']);
    expect([...told]).toEqual(expect.arrayContaining(codesOf({ nodes: [end] })));
    return report.nodes[0].context;
  }

  it('ends with the answer for the whole, having let the early pods go', async () => {
    const { dropped } = await follow(lines.slice(0, 2000), lines.slice(2000));
    expect(dropped.pods).toBeGreaterThan(40);
  });

  it('gives no answer if it is stopped before it has caught up', async () => {
    const { paths } = save({ 'kubelet.log': lines.join('') }, JANUARY);
    const reports = reportsOf(paths, SMALL, AbortSignal.abort())[Symbol.asyncIterator]();
    expect((await reports.next()).done).toBe(true);
  });

  it('follows a dozen files with no warning from Node', async () => {
    const files = Array.from({ length: 12 }, (_, index) => [`${index}.log`, lines[100 + index]]);
    const warned = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => warned.mockRestore());
    const { paths } = save(Object.fromEntries(files));
    const reports = reportsOf(paths, {}, new AbortController().signal)[Symbol.asyncIterator]();
    await reports.next();
    await reports.return();
    expect(warned).not.toHaveBeenCalled();
  });

  it('sorts what was out of order when it began, and streams from there', async () => {
    const first = [...lines.slice(1000, 2000), ...lines.slice(0, 1000)];
    expect((await follow(first, lines.slice(2000))).dropped.pods).toBeGreaterThan(40);
  });
});

it('spools a pipe to be read again, past what it keeps in memory', async () => {
  const bytes = Buffer.from(
    fc.sample(fc.uint8Array({ minLength: 4096, maxLength: 4096 }), { seed: 1, numRuns: 1 })[0],
  );
  const noise = Buffer.concat(
    Array.from({ length: 400 }, (_, round) => bytes.map((byte) => byte ^ round)),
  );
  const path = join(save({}).folder, 'noise');
  writeFileSync(path, noise);
  const spool = new ByteSpool(createReadStream(path, { highWaterMark: 4096 }));
  onTestFinished(() => spool.close());
  const read = async (most) => {
    const chunks = [];
    for await (const chunk of spool) if (chunks.push(chunk) === most) break;
    return Buffer.concat(chunks);
  };
  expect((await read(350)).equals(noise.subarray(0, 350 * 4096))).toBe(true);
  expect((await read(Infinity)).equals(noise)).toBe(true);
});
