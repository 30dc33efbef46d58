import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { EvidenceSpool } from '../../src/history/spooled/evidence.js';
import { timeSlicesOf } from '../../src/history/spooled/merge.js';
import { readEvidence } from '../../src/importers/read.js';
import { explanationOf } from '../../src/library/explain-json.js';
import { reportsOf } from '../../src/library/follow.js';
import { prepareImport } from '../../src/library/import.js';
import { readReport } from '../../src/library/report.js';
import { readStep } from '../../src/sim/scenario/format.js';
import { Simulation } from '../../src/sim/simulation.js';
import { eventsOfEvidence } from '../../src/tape/evidence.js';
import { save } from '../importers/readers/support.js';
import { scratchDir } from '../support/cli.js';
import { longLogs, recorded } from '../support/long-logs.js';
import { closing, eventsOn, exportLines, fileWith, newWriter, nth } from '../support/tape.js';
import { range, tamper, tapeWith } from '../support/tape.js';

const SMALL = {
  batchSizes: { whole: 50, head: 10, batch: 160 },
  windowSizes: { window: 100, lookAhead: 20, pod: 40, finished: 2 },
};
const WHOLE = {
  batchSizes: { whole: Infinity, head: Infinity, batch: Infinity },
  windowSizes: { ...SMALL.windowSizes, window: Infinity, finished: Infinity },
};

const rounds = (name, count) =>
  range(0, count).map(() => ({ recording: recorded(name), pauseSeconds: 400 }));
const LOGS = longLogs([
  ...rounds('healthy', 6),
  ...rounds('volume-busy', 1),
  ...rounds('healthy', 6),
]);
const LINES = LOGS['kubelet.log'].split(/^(?=[IWEF]\d{4} )/m);
const part = (from, to) => LINES.slice(from * LINES.length, to * LINES.length).join('');

const saved = (files) => save(files, new Date('2026-01-31T00:00:00Z')).paths;
const newPath = () => join(scratchDir(), 'long.tape');

async function importTo(output, inputs, more = {}) {
  const options = { output, onWarning: () => {}, ...SMALL, ...more };
  return (await prepareImport(inputs, options, !existsSync(output)))(output);
}

async function tapeOf(inputs, more = {}) {
  const tape = newPath();
  await importTo(tape, inputs, more);
  return tape;
}

const sorted = (events) => events.map((event) => JSON.stringify(event)).sort();

it('merges blocks by time, in whatever order they were kept', () => {
  const times = fc.array(fc.array(fc.nat(30), { maxLength: 40 }), { maxLength: 3 });
  const property = fc.property(times, fc.nat(60), (lists, whole) => {
    const spool = closing(new EvidenceSpool({ whole, batch: 48 }));
    const parts = lists.map((list) => list.map((time, index) => nth(time, `failure ${index}`)));
    const slices = [...timeSlicesOf(parts.map((events) => spool.keep(events)))];
    parts.forEach((events, index) =>
      slices.forEach(({ parts: given, readUntil }, step) => {
        const from = slices[step - 1]?.readUntil ?? -Infinity;
        const due = events.filter(({ at }) => from <= at && at < readUntil);
        const byTime = (some) => some.toSorted((a, b) => a.at - b.at);
        expect(byTime(given[index])).toEqual(byTime(due));
      }),
    );
    expect(slices.at(-1).readUntil).toBe(Infinity);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

describe('importing long logs', () => {
  it('writes the files’ descriptions, and then what a whole reading gives, in order of time', async () => {
    const paths = saved(LOGS);
    const events = eventsOn(await tapeOf(paths));
    expect(sorted(events)).toEqual(sorted(eventsOn(await tapeOf(paths, WHOLE))));
    expect(events.slice(0, 3).map(({ source }) => [source.file, source.bytes])).toEqual(
      Object.entries(LOGS).map(([file, text]) => [file, Buffer.byteLength(text)]),
    );
    const times = events.slice(3).map(({ at }) => at);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
  });

  it('adds nothing twice, from a log that has grown or that overlaps', async () => {
    const [log, later] = saved({ 'kubelet.log': part(0, 0.4), 'later.log': part(0.5, 1) });
    const tape = await tapeOf([log]);
    await importTo(tape, [later]);
    const held = eventsOn(tape).length;
    writeFileSync(log, part(0, 1));
    const { added } = await importTo(tape, [log]);
    expect(eventsOn(tape)).toHaveLength(held + added);
    expect(await importTo(tape, [log])).toMatchObject({ added: 0 });

    const factsOn = (path) =>
      sorted(
        eventsOn(path)
          // Each file gives these once, at its own first line about a pod.
          .filter(({ type }) => type !== 'source.read' && !type.endsWith('.seen'))
          .map((event) => ({ ...event, origin: undefined })),
      );
    expect(factsOn(tape)).toEqual(factsOn(await tapeOf([log], WHOLE)));
  });

  it('keeps nothing of a reading that proves to be out of order', async () => {
    const paths = saved({ 'kubelet.log': part(0.5, 1) + part(0, 0.5) });
    expect(sorted(eventsOn(await tapeOf(paths)))).toEqual(
      sorted(eventsOn(await tapeOf(paths, WHOLE))),
    );
  });

  it('tells a second node from a second name, however late it comes', async () => {
    const journal = (host, log) => log.replace(/^(?=.)/gm, `Jan 01 00:00:00 ${host} kubelet[1]: `);
    const elsewhere = longLogs(rounds('oom', 1), Date.UTC(2026, 0, 2))['kubelet.log'];
    const [first, renamed, other] = saved({
      'a.log': journal('node-1', part(0, 0.6)),
      'b.log': journal('ip-10-0-0-1', part(0.5, 1)),
      'c.log': journal('node-2', elsewhere.replaceAll('node-1', 'node-2')),
    });
    const tape = await tapeOf([first], { node: 'node-1' });
    const { added, head } = await importTo(tape, [renamed]);
    expect(added).toBeGreaterThan(0);
    await expect(importTo(tape, [other])).rejects.toThrow('several nodes: node-1, node-2');
    expect(await importTo(tape, [first])).toMatchObject({ added: 0, head });
  });
});

describe('explaining a long tape', () => {
  /** A tape leaves out the folders, by which sources are sorted. */
  function answerOf(report) {
    const answer = JSON.parse(JSON.stringify(explanationOf(report)), (key, value) =>
      key === 'file' ? basename(value) : value,
    );
    return { ...answer, sources: sorted(answer.sources) };
  }

  async function expectStreamed(inputs, wholeInputs, options = {}) {
    const report = await readReport(inputs, { ...options, ...SMALL });
    expect(report.nodes[0].context.dropped.pods).toBeGreaterThan(5);
    const whole = await readReport(wholeInputs, { ...options, ...WHOLE });
    expect(whole.nodes[0].context.dropped).toBeUndefined();
    expect(answerOf(report)).toEqual(answerOf(whole));
    return report;
  }

  it.each([{}, { at: '-20m' }, { since: '1h' }])('answers %j as its logs do', async (options) => {
    const paths = saved(LOGS);
    await expectStreamed([await tapeOf(paths)], paths, options);
  });

  it('merges files that lie one after another, as the first release wrote them', async () => {
    const paths = saved(LOGS);
    const tape = tapeWith([eventsOfEvidence(await readEvidence(paths))], { kind: 'evidence' });
    await expectStreamed([tape], paths);
    await expectStreamed([fileWith(exportLines(tape))], paths);
  });

  it('merges with other tapes, and with files that are long or short', async () => {
    const paths = saved(LOGS);
    const [kubelet, containerd, audit] = paths;
    const tapes = [await tapeOf([kubelet]), await tapeOf([containerd])];
    await expectStreamed([...tapes, audit], paths);
    await expectStreamed([tapes[1], kubelet, audit], paths);
  });

  it('reads past damage, and warns of it once', async () => {
    const tape = await tapeOf(saved(LOGS));
    tamper(tape, `UPDATE records SET body = replace(body, '"line":', '"line":1') WHERE seq = 900`);
    const warnings = [];
    const { skipped } = await expectStreamed([tape], [tape], {
      onWarning: (text) => warnings.push(text),
    });
    expect(skipped).toMatchObject([{ isDamage: true }]);
    // One for each of the two readings.
    expect(warnings).toEqual(Array(2).fill(expect.stringContaining('damaged at record 900')));
  });

  it('is read whole if a late line changes what was let go', async () => {
    const [, uid] = /Cleaned up orphaned pod volumes dir" podUID="([\w-]+)"/.exec(part(0, 1));
    const late = `E0102 00:00:00.000000 1 kubelet_volumes.go:1] "There were many similar errors. Turn up verbosity to see them." err="orphaned pod \\"${uid}\\" found, but volume paths are still present on disk" numErrs=1\n`;
    const paths = saved({ 'kubelet.log': part(0, 1) + late });
    const report = await readReport([await tapeOf(paths)], SMALL);
    expect(report.nodes[0].context.dropped).toBeUndefined();
    expect(answerOf(report)).toEqual(answerOf(await readReport(paths, WHOLE)));
  });
});

it('follows a live tape without holding the pods that have gone', async () => {
  const { path, writer } = newWriter({ at: 0 });
  const simulation = new Simulation({ seed: 1 });
  const perform = (step) => simulation.perform(readStep(step, []));
  let written = 0;
  const live = (name, fault?) => {
    const volumeMounts = [{ name: 'data', mountPath: '/data' }];
    const spec = {
      containers: [{ name: 'app', image: 'app:1', volumeMounts }],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
    };
    perform({ apply: { apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec } });
    simulation.advance(10e6);
    if (fault) perform({ inject: { fault, pod: name, volume: 'data' } });
    perform({ delete: name });
    simulation.advance(180e6);
    writer.appendAll(simulation.driver.tape.slice(written));
    written = simulation.driver.tape.length;
  };
  live('first');
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const reports = reportsOf([path], SMALL, stop.signal)[Symbol.asyncIterator]();
  await reports.next();
  async function caughtUp() {
    const [whole] = (await readReport([path], WHOLE)).nodes;
    for (;;) {
      const [node] = (await reports.next()).value.nodes;
      if (node.context.now < whole.context.now) continue;
      const { size } = node.context.node.pods;
      expect(size + node.context.dropped.pods).toBe(whole.context.node.pods.size);
      return { size, findings: node.findings };
    }
  }

  for (const n of range(0, 30)) live(`web-${n}`);
  const early = await caughtUp();
  expect(early.findings).toEqual([]);
  for (const n of range(30, 60)) live(`web-${n}`);
  live('stuck', 'busy-mount');
  const late = await caughtUp();
  expect(late.findings).toMatchObject([{ code: 'volume-teardown-failed', state: 'open' }]);
  // The slowest are kept, and one pod may be among them for both its start and its end.
  expect(late.size).toBeLessThan(early.size + 6);
});
