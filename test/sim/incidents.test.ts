import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readEvidence } from '../../src/importers/read.js';
import { buildTimeline } from '../../src/history/timeline/index.js';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { scenarioFor } from '../../src/sim/incident/index.js';
import { RECIPES } from '../../src/sim/incident/recipes.js';
import { runScenario } from '../../src/sim/testing.js';
import { scratchDir } from '../support/cli.js';
import { INCIDENTS, isAbout } from '../support/incidents.js';
import { pod } from './support.js';

const REPRODUCIBLE = INCIDENTS.map(({ name, files, expected }) => {
  const staged = expected.findings.filter(({ code }) => code in RECIPES);
  return { name, files, staged: [...new Map(staged.map((one) => [one.code, one])).values()] };
}).filter(({ staged }) => staged.length > 0);

test.each(REPRODUCIBLE)('$name is reproduced, whatever the seed', async ({ files, staged }) => {
  const history = buildTimeline(await readEvidence(files));
  const { findings } = diagnose(history);
  for (const { code, pod } of staged) {
    const finding = findings.find((each) => each.code === code && (!pod || isAbout(each, pod)));
    const scenario = scenarioFor(finding, finding.pods[0], history.node);
    const reproduced = runScenario(scenario, { seed: 2 }).findings();
    expect(reproduced).toContainEqual(expect.objectContaining({ code }));
  }
});

const resizeCondition = (type, reason, message) => ({
  phase: 'Running',
  conditions: [
    { type, status: 'True', reason, message, lastTransitionTime: '2026-01-31T12:00:00Z' },
  ],
});
const PENDING = 'PodResizePending';
const SHUTDOWN = 'Pod was terminated in response to imminent node shutdown.';
const STATUSES = [
  [
    'ended-by-shutdown',
    { phase: 'Failed', reason: 'Terminated', message: SHUTDOWN },
    'shutting down',
  ],
  ...[
    [PENDING, 'Infeasible', "Node didn't have enough capacity"],
    [PENDING, 'Deferred', "Node didn't have enough resource"],
    ['PodResizeInProgress', 'Error', 'attempting to set memory limit (1) below current usage'],
    ['PodResizeInProgress', 'Error', 'runc update failed'],
  ].map(([type, reason, message]) => [
    'resize-stalled',
    resizeCondition(type, reason, message),
    message.replace(/.*\) /, ''),
  ]),
];

test.each(STATUSES)('%s is reproduced from the status %j', async (code, status, words) => {
  const file = join(scratchDir(), 'pod.json');
  writeFileSync(file, JSON.stringify({ ...pod('web', {}, { namespace: 'default' }), status }));
  const history = buildTimeline(await readEvidence([file]));
  const finding = diagnose(history).findings.find((each) => each.code === code);
  for (const state of ['open', 'resolved']) {
    const scenario = scenarioFor({ ...finding, state }, finding.pods[0], history.node);
    expect(runScenario(scenario, { seed: 2 }).findings()).toContainEqual({
      code,
      state,
      pods: ['default/web'],
      summary: expect.stringContaining(words),
    });
  }
});

test('some incident tries out every recipe', () => {
  const tried = REPRODUCIBLE.flatMap(({ staged }) => staged.map(({ code }) => code));
  expect(new Set([...tried, ...STATUSES.map(([code]) => code)])).toEqual(
    new Set(Object.keys(RECIPES)),
  );
});

test.each([
  ['volume-busy', 'shop/checkout-0', /scratch cannot be unmounted: .*busy/],
  ['cni-del-fails', 'shop/search-0', /cannot be torn down: .*failed \(delete\)/],
  ['bad-image', 'shop/cart-0', /cannot be pulled: ./],
  ['crash-loop', 'shop/orders-0', /keeps exiting with code \d/],
])('%s keeps its pod, its state and its cause', async (incident, pod, summary) => {
  const { files } = INCIDENTS.find(({ name }) => name === incident);
  const history = buildTimeline(await readEvidence(files));
  const [original] = diagnose(history).findings;
  const [reproduced] = runScenario(
    scenarioFor(original, original.pods[0], history.node),
  ).findings();
  expect(original.summary).toMatch(summary);
  expect(reproduced).toEqual({
    code: original.code,
    state: 'open',
    pods: [pod],
    summary: expect.stringMatching(summary),
  });
});
