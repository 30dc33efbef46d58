// `npm run mutate` measures the audits. Here the world changes behind the node's back instead.
import { expect, test } from 'vitest';
import { SECOND } from '../../src/events/index.js';
import { Simulation } from '../../src/sim/simulation.js';
import { pod, WITH_VOLUME } from './support.js';

const node = { audited: true, runtimeEvents: true, timing: 'engine' };

function afterTampering(tamper, ...steps) {
  const simulation = new Simulation({ seed: 1, node });
  for (const step of [{ apply: pod('web', WITH_VOLUME) }, { wait: '5s' }, ...steps]) {
    simulation.perform(step);
  }
  tamper(simulation.world.latest.get('default/web'));
  simulation.advance(40 * SECOND);
  return simulation.breach?.invariant;
}

const forgeStatus = ({ object }) => void (object.status.containerStatuses[0].restartCount = 3);

test.each([
  [undefined, () => {}],
  ['status-is-true', forgeStatus],
  ['nothing-waits-needlessly', ({ mounts }) => mounts.clear()],
  ['holdings-are-true', ({ mounts }) => mounts.add('other')],
  ['timings-are-true', (web) => void (web.createdAt -= 2 * SECOND)],
])('the audit finds %s', (invariant, tamper) => {
  expect(afterTampering(tamper)).toBe(invariant);
});

test('a node that loses its tape is held to what the world has', () => {
  const simulation = new Simulation({ seed: 1, node });
  for (const step of [{ apply: pod('web') }, { wait: '5s' }]) simulation.perform(step);
  // The API no longer lists the pod, though nobody has deleted it.
  simulation.world.api.pods.clear();
  simulation.perform({ inject: { fault: 'crash', recoverFrom: 'nothing', for: '1s' } });
  simulation.advance(10 * SECOND);
  expect(simulation.breach?.invariant).toBe('takeover-is-quiet');
});

test('evidence that shows something else than what happened is noticed', () => {
  const spec = { containers: [{ name: 'app', image: 'app:1', readinessProbe: { exec: {} } }] };
  const simulation = new Simulation({ seed: 1, node });
  for (const step of [{ apply: pod('web', spec) }, { wait: '15s' }]) simulation.perform(step);
  const [{ evidence }] = simulation.driver.auditor.subjects.values();
  evidence.pod.reportedStatus = { type: 'pod.status-reported', phase: 'Failed' };
  simulation.advance(40 * SECOND);
  expect(simulation.breach?.invariant).toBe('evidence-is-read-truly');
});

test('it ends at a fault that hides something from the node, and at no other', () => {
  expect(afterTampering(forgeStatus, { inject: { fault: 'watch-lag' } })).toBeUndefined();
  expect(afterTampering(forgeStatus, { inject: { fault: 'busy-mount' } })).toBe('status-is-true');
});
