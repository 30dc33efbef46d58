import { expect, test } from 'vitest';
import { findingsOf } from '../../src/diagnosis/diagnose.js';
import { Rig, withVolume } from './rig.js';

const CRITICAL = { priority: 2_000_000_000 };
const shutdownPeriods = [
  { priority: CRITICAL.priority, graceSeconds: 10 },
  { priority: 0, graceSeconds: 20 },
  { priority: 1000, graceSeconds: 15 },
];

const node = () => new Rig({ config: { shutdownPeriods } });
const announce = (rig, what = 'started') =>
  rig.observe({ type: 'fact', fact: { type: `node.shutdown-${what}` } });
const stops = (rig) =>
  rig.calls('stop-container').map(({ pod, graceSeconds }) => `${pod.name} ${graceSeconds}`);
const isFinished = (rig) => rig.facts('node.shutdown-finished').length > 0;
const readiness = (rig) => rig.calls('report-node').at(-1).conditions.at(-1);

test('pods stop in the order of their priority, each within its period or its own grace', () => {
  const rig = node()
    .add('dns', CRITICAL)
    .add('db', { priority: 5000 })
    .add('web')
    .add('batch', { priority: -1, terminationGracePeriodSeconds: 3 });
  announce(rig.advance(2));
  expect(stops(rig)).toEqual(['web 20', 'batch 3', 'db 15', 'dns 10']);
  expect(isFinished(rig)).toBe(true);
  expect(readiness(rig)).toMatchObject({ status: 'False', message: 'node is shutting down' });
});

test('its pods end with the kubelet’s status, and newcomers are refused', () => {
  const rig = node().add('web').advance(2);
  rig.stopExitCode = 143;
  announce(rig).add('late');
  const message = 'Pod was terminated in response to imminent node shutdown.';
  expect(rig.status('web')).toMatchObject({ phase: 'Failed', reason: 'Terminated', message });
  expect(rig.condition('web', 'DisruptionTarget')).toMatchObject({
    reason: 'TerminationByKubelet',
    message,
  });
  expect(rig.status('late')).toMatchObject({ phase: 'Failed', reason: 'NodeShutdown' });
});

test('a pod that exits with 0 has succeeded, though it was disrupted', () => {
  const rig = announce(node().add('web').advance(2));
  expect([rig.status('web').phase, rig.status('web').reason]).toEqual(['Succeeded', undefined]);
  expect(rig.condition('web', 'DisruptionTarget').status).toBe('True');
});

test.each(['stop-container web', 'unmount-volume web', 'write-status web'])(
  'critical pods wait for %s, but only for its period',
  (call) => {
    const rig = node().add('driver', CRITICAL).add('web', withVolume('data')).advance(2);
    announce(rig.hold(call)).advance(9);
    expect(stops(rig)).toEqual(['web 20']);
    expect(rig.advance(12).status('driver').phase).toBe('Succeeded');
    expect(isFinished(rig.advance(10))).toBe(true);
    expect(rig.facts('node.shutdown-failed')).toHaveLength(Number(call.startsWith('stop')));
  },
);

test('a shutdown that ran out of time is not said to have seen the node come back', () => {
  const { engine } = announce(node().add('web').advance(2).hold('stop-container')).advance(31);
  const [finding] = findingsOf({ node: engine.node, now: engine.now, sources: [] });
  expect(finding.code).toBe('shutdown-incomplete');
  expect(finding.explanation).not.toContain('was back');
});

test('a cancelled shutdown spares the pods that it had not come to', () => {
  const rig = node().add('dns', CRITICAL).add('web').advance(2).hold('stop-container');
  announce(announce(rig).advance(5), 'cancelled').release('stop-container').add('next').advance(60);
  expect(stops(rig)).toEqual(['web 20']);
  expect(rig.status('next').phase).toBe('Running');
  expect(readiness(rig).status).toBe('True');
});

test.each([
  ['a restart', (rig) => rig.start(rig.engine.baseline())],
  ['a cancellation', (rig) => announce(rig, 'cancelled')],
])('static pods stay down until %s, and then run', (_, resume) => {
  const rig = node().addStatic('etcd').advance(2);
  announce(rig).addStatic('late').advance(60);
  expect([isFinished(rig), rig.running('etcd', 'app'), rig.running('late', 'app')]).toEqual([
    true,
    undefined,
    undefined,
  ]);
  resume(rig).advance(2);
  expect([rig.running('etcd', 'app').attempt, rig.running('late', 'app').attempt]).toEqual([1, 0]);
});
