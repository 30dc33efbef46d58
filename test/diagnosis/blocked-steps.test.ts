// A live tape has every error of the node's own, so none of its stalls has an unknown reason.
import { expect, it } from 'vitest';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { doubtsAbout } from '../../src/diagnosis/doubts.js';
import { SECOND } from '../../src/events/index.js';
import { blocked } from '../../src/projections/verdict.js';
import { Simulation } from '../../src/sim/simulation.js';
import { pod, WITH_VOLUME } from '../sim/support.js';

const message = 'the injected cause';

function openFindings(simulation) {
  simulation.advance(120 * SECOND);
  expect(simulation.breach).toBeNull();
  const open = simulation.findings().filter(({ state }) => state === 'open');
  return open.map(({ code, summary }) => `${code}: ${summary}`);
}

const simulate = (policies = {}) =>
  new Simulation({ seed: 1, node: { runtimeEvents: true }, policies });

it.each([
  ['create-cgroup', 'sync-failed: Its cgroup cannot be created'],
  ['write-status', 'sync-failed: Its status cannot be written'],
])('quotes the error of a %s that holds a new pod', (call, finding) => {
  const simulation = simulate();
  simulation.perform({ inject: { fault: 'error', call, message } });
  simulation.perform({ apply: pod('web') });
  expect(openFindings(simulation)).toEqual([`${finding}: ${message}`]);
});

it('quotes the error of a cgroup while a volume holds the pod too', () => {
  const simulation = simulate();
  simulation.perform({ inject: { fault: 'error', call: 'create-cgroup', message } });
  simulation.perform({ inject: { fault: 'hang', call: 'mount-volume' } });
  simulation.perform({ apply: pod('web', WITH_VOLUME) });
  expect(openFindings(simulation)).toContain(
    `sync-failed: Its cgroup cannot be created: ${message}`,
  );
});

it.each([
  ['write-status', 'Its final status cannot be written'],
  ['delete-pod', 'Its object cannot be deleted'],
  ['remove-cgroup', 'The pod’s cgroup cannot be removed'],
])('quotes the error of a %s that holds a deletion', (call, summary) => {
  const simulation = simulate();
  simulation.perform({ apply: pod('web', WITH_VOLUME) });
  simulation.advance(10 * SECOND);
  simulation.perform({ inject: { fault: 'error', call, message } });
  simulation.perform({ delete: { pod: 'web' } });
  expect(openFindings(simulation)).toEqual([`termination-stalled: ${summary}: ${message}`]);
});

it('gives the reason of an embedder’s policy, to a reader who lacks the policy', () => {
  let isBackedUp = false;
  const verdict = () => (isBackedUp ? { answer: 'satisfied' } : blocked('backup', 'no backup yet'));
  const simulation = simulate({ mayDeletePod: verdict });
  simulation.perform({ apply: pod('web') });
  simulation.advance(10 * SECOND);
  simulation.perform({ delete: { pod: 'web' } });
  expect(openFindings(simulation)).toEqual([
    'termination-stalled: The node’s mayDeletePod policy holds the pod: no backup yet',
  ]);
  isBackedUp = true;
  simulation.perform({ inject: { fault: 'restart' } });
  expect(openFindings(simulation)).toEqual([]);
});

it('does so for a sandbox too', () => {
  const simulation = simulate({ mayCreateSandbox: () => blocked('quota', 'the quota is used up') });
  simulation.perform({ apply: pod('web') });
  expect(openFindings(simulation)).toEqual([
    'start-stalled: The node’s mayCreateSandbox policy holds the pod: the quota is used up',
  ]);
});

it.each([
  ['mount-volume', 'apply'],
  ['run-sandbox', 'apply'],
  ['pull-image', 'apply'],
  ['create-container', 'apply'],
  ['stop-container', 'delete'],
  ['stop-sandbox', 'delete'],
  ['unmount-volume', 'delete'],
])('quotes a lasting error of %s', (call, when) => {
  const simulation = simulate();
  const inject = { fault: 'error', call, message };
  if (when === 'apply') simulation.perform({ inject });
  simulation.perform({ apply: pod('web', WITH_VOLUME) });
  simulation.advance(10 * SECOND);
  if (when === 'delete') simulation.perform({ inject, delete: { pod: 'web' } });
  simulation.advance(200 * SECOND);
  expect(openFindings(simulation)[0]).toContain(message);
});

it('gives no all-clear while a pull hangs', () => {
  const simulation = simulate();
  simulation.perform({ inject: { fault: 'hang', call: 'pull-image' } });
  simulation.perform({ apply: pod('web') });
  expect(openFindings(simulation)).toEqual([]);
  const context = diagnose({
    kind: 'live',
    node: null,
    sources: [],
    events: simulation.driver.tape.flat(),
  });
  expect(doubtsAbout(context, [], null)).toEqual([
    'default/web is still waiting for an image, and nothing shows why.',
  ]);
});
