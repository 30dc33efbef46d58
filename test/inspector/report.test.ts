import { copyFileSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { reportOf } from '../../src/inspector/report.js';
import { incidentPath, kubetape, scratchDir } from '../support/cli.js';
import { app, data, repeated, started, web, type Beat } from '../support/story.js';
import { eventsOn, nth, tapeWith } from '../support/tape.js';
import { HEALTHY_KAFKA, inspect, reportIn, STUCK_KAFKA } from './support.js';

const options = { podsMax: 300, wanted: [], isRedacted: false };

describe('a report of a large history', () => {
  const pod = (name: string, uid: string) => ({ pod: { namespace: 'shop', name, uid } });
  const crowd = Array.from({ length: 30 }, (_, index): Beat[] => [
    [index, 'pod.added', pod(`fine-${index}`, `fine-uid-${index}`)],
    [index, 'volume.mount-failed', { ...data, ...pod(`common-${index}`, `common-uid-${index}`) }],
  ]).flat();

  test('keeps a rare failure among common ones, and counts what it leaves out', () => {
    const inspector = inspect([...crowd, [30, 'container.pull-failed', { name: 'app' }]]);
    const { overview, timelines, omitted } = reportOf(inspector, { ...options, podsMax: 3 });
    expect(overview.pods.map(({ name }) => name).sort()).toEqual(['common-0', 'common-1', 'web']);
    expect(timelines).toHaveLength(3);
    expect(omitted).toEqual({ healthyPods: 30, troubledPods: 28, findings: 28, events: 58 });
  });

  test('keeps the ends of a pod with too many events, and all of its transitions', () => {
    const seconds = Array.from({ length: 45_000 }, (_, index) => 3 + index);
    const probes = repeated(seconds, 'container.probe-failed', { ...app, probe: 'readiness' });
    const inspector = inspect([...started, ...probes, [22_000.5, 'pod.deletion-requested']]);
    const { events, timelines, gates, omitted } = reportOf(inspector, options);
    expect([events.length, omitted.events]).toEqual([40_000, 5005]);
    expect([events[0].seq, events.at(-1).seq]).toEqual([0, 45_004]);
    expect(timelines).toEqual(inspector.timelines([web.uid]));
    expect(gates).toEqual(inspector.gates([web.uid]));
  });
});

describe('kubetape report', () => {
  const report = (...flags: string[]) =>
    kubetape(['report', incidentPath('same-name'), '-o', '-', ...flags]);

  test('writes the same self-contained file every time, with its libraries’ licences', () => {
    const file = join(scratchDir(), 'incident.html');
    expect(kubetape(['report', incidentPath('same-name'), '-o', file]).status).toBe(0);
    const html = readFileSync(file, 'utf8');
    expect(html).toBe(report().stdout);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(html).toContain("connect-src 'none'");
    expect(html).toMatch(/preact\n\nThe MIT License/);
    expect(reportIn(html).omitted).toBeNull();
  });

  test('keeps the troubled pod’s namesake, and says what it left out', () => {
    const { stdout, stderr } = report('--max-pods', '2');
    expect(reportIn(stdout).overview.pods.map(({ id }) => id)).toEqual([
      STUCK_KAFKA,
      HEALTHY_KAFKA,
    ]);
    expect(stderr).toMatch(/leaves out 2 healthy pods and \d+ events/);
  });

  test('takes a real name for --pod when it redacts', () => {
    const { stdout } = report('--redact', '--max-pods', '0', '--pod', STUCK_KAFKA);
    expect(reportIn(stdout).overview).toMatchObject({
      pods: [{ name: expect.stringMatching(/^pod-\d$/) }],
      findings: [{ code: 'volume-teardown-failed' }],
    });
    expect(stdout).not.toMatch(/kafka|cbcaf915|scratch/);
  });

  test('refuses to write over a tape', () => {
    const tape = tapeWith([[nth(0)]]);
    expect(kubetape(['report', incidentPath('healthy'), '-o', tape]).stderr).toContain('is a tape');
    expect(eventsOn(tape)).toEqual([nth(0)]);
  });

  test('refuses to write over its input, or where it cannot', () => {
    const log = join(scratchDir(), 'kubelet.log');
    copyFileSync(incidentPath('same-name', 'kubelet.log'), log);
    expect(kubetape(['report', log, '-o', log])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('is an input'),
    });
    expect(kubetape(['report', dirname(log), '-o', log]).stderr).toContain('is an input');
    expect(kubetape(['report', log, '-o', join(log, 'below-a-file')])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^kubetape: cannot write .*\n$/),
    });
  });
});
