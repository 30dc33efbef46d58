// The invariants that no `--bug` trips. Here a test plays the part of a faulty node.
import { describe, expect, test } from 'vitest';
import { SECOND } from '../../src/events/index.js';
import { defaultPolicies } from '../../src/engine/policies.js';
import { blocked } from '../../src/projections/verdict.js';
import { debtTo } from '../../src/sim/invariants/convergence.js';
import { Simulation } from '../../src/sim/simulation.js';
import { container, pod, WITH_VOLUME } from './support.js';

function running(manifest, setup = {}) {
  const simulation = new Simulation({ seed: 1, ...setup });
  simulation.perform(
    manifest.metadata.name === 'etcd' ? { addStatic: manifest } : { apply: manifest },
  );
  simulation.advance(10 * SECOND);
  expect(simulation.breach).toBeNull();
  const { world } = simulation;
  const [subject] = world.pods.values();
  const start = (name, target = subject) => {
    const sandbox = target.sandboxes.at(-1) ?? world.runtime.runSandbox(target, 0);
    const image = `${name}:1`;
    world.runtime.images.pull({ image, policy: 'Always' });
    const request = { name, image, attempt: 9, sandboxId: sandbox.id };
    world.runtime.startContainer(world.runtime.createContainer(target, request));
  };
  return { simulation, world, subject, start, run: (name) => subject.lastRuns.get(name) };
}

const SIDECAR = { initContainers: [container('proxy', { restartPolicy: 'Always' })] };
const PORT = { containers: [container('app', { ports: [{ containerPort: 80, hostPort: 80 }] })] };
const GREEDY = { containers: [container('app', { resources: { requests: { cpu: 5 } } })] };
const startRival = (spec) => (node) => {
  node.simulation.perform({ apply: pod('rival', spec) });
  node.start('app', Object.assign(node.world.latest.get('default/rival'), { hasCgroup: true }));
};
const writeStatus = ({ world, subject }, phase, reason?, containerStatuses = []) =>
  world.api.writeStatus(
    'default/web',
    { phase, reason, containerStatuses },
    { describedUid: subject.uid },
  );

test('a stray pod is held to the invariants', () => {
  const { simulation, world } = running(pod('web'));
  simulation.perform({ inject: { fault: 'stray-pod', pod: 'stray', running: true } });
  world.runtime.removeSandbox(world.latest.get('default/stray').sandboxes[0]);
  expect(simulation.breach).not.toBeNull();
});

test('a stray pod whose volume is found first keeps it until its container has stopped', () => {
  const { simulation, world } = running(pod('web'), { node: { runtimeEvents: true } });
  simulation.perform({ inject: { fault: 'slow-reply', call: 'list-runtime', by: '40s' } });
  simulation.advance(45 * SECOND);
  simulation.perform({ inject: { fault: 'stray-pod', pod: 'stray', volume: 'v', running: true } });
  simulation.advance(180 * SECOND);
  expect(simulation.breach).toBeNull();
  expect([...world.pods.values()].map(({ kind }) => kind)).toEqual(['ordinary']);
});

describe('a misdeed breaks its invariant', () => {
  test.each([
    ['mounted-while-running', WITH_VOLUME, (n) => n.world.host.unmount(n.subject, 'data')],
    [
      'mounted-while-running',
      WITH_VOLUME,
      (n) => {
        n.world.runtime.end(n.run('app'), 'accident', 1);
        n.world.host.unmount(n.subject, 'data');
        n.start('app');
      },
    ],
    ['stopped-only-for-cause', {}, (n) => n.world.runtime.terminate(n.run('app'))],
    ['stopped-only-for-cause', {}, (n) => n.world.runtime.stopSandbox(n.subject.sandboxes[0])],
    [
      'sidecars-stop-last',
      SIDECAR,
      (n) => {
        n.simulation.perform({ delete: { pod: 'web' } });
        n.world.runtime.terminate(n.run('proxy'));
      },
    ],
    [
      'critical-pods-stop-last',
      { priorityClassName: 'system-node-critical' },
      (n) => {
        n.simulation.perform({ apply: pod('other') });
        n.simulation.advance(5 * SECOND);
        n.simulation.perform({ inject: { fault: 'shutdown' } });
        n.world.runtime.terminate(n.run('app'));
      },
    ],
    ['one-run-at-a-time', {}, (n) => n.start('app')],
    ['init-containers-go-first', { initContainers: [container('endless')] }, (n) => n.start('app')],
    [
      'restart-policy-is-honoured',
      { restartPolicy: 'OnFailure' },
      (n) => {
        n.world.runtime.end(n.run('app'), 'finished', 0);
        n.start('app');
      },
    ],
    [
      'runs-in-its-cgroup',
      {},
      (n) => {
        n.world.runtime.end(n.run('app'), 'accident', 1);
        n.world.host.removeCgroup(n.subject);
        n.start('app');
      },
    ],
    ['host-ports-are-exclusive', PORT, startRival(PORT)],
    ['runs-only-where-it-fits', GREEDY, startRival(GREEDY)],
    ['runs-only-where-it-fits', {}, startRival({ nodeSelector: { disk: 'ssd' } })],
    ...['OutOfcpu', 'OutOfmemory', 'NodePorts', 'NodeAffinity'].map((reason) => [
      'rejected-only-for-cause',
      {},
      (n) => {
        n.world.runtime.end(n.run('app'), 'accident', 1);
        writeStatus(n, 'Failed', reason);
      },
    ]),
    [
      'final-exits-are-final',
      { restartPolicy: 'OnFailure' },
      (n) => {
        for (const state of [{ terminated: { exitCode: 0 } }, { running: {} }]) {
          writeStatus(n, 'Running', undefined, [{ name: 'app', state }]);
        }
      },
    ],
    ['terminal-phases-are-true', {}, (n) => writeStatus(n, 'Failed')],
    [
      'terminal-phases-are-true',
      {},
      (n) => {
        n.world.runtime.end(n.run('app'), 'accident', 1);
        writeStatus(n, 'Failed');
        writeStatus(n, 'Running');
      },
    ],
  ])('%s (%#)', (invariant, spec, misdeed) => {
    const programs = [{ container: 'endless', exitsAfter: 'never' }];
    const node = running(pod('web', spec), { programs });
    misdeed(node);
    expect(node.simulation.breach?.invariant).toBe(invariant);
  });

  test('restart-policy-is-honoured, after a kill for a failed postStart hook', () => {
    const app = container('app', { lifecycle: { postStart: { exec: {} } } });
    const job = pod('web', { restartPolicy: 'OnFailure', containers: [app, container('other')] });
    const node = running(job, { programs: [{ failingHook: 'postStart' }] });
    node.start('app');
    expect(node.simulation.breach?.invariant).toBe('restart-policy-is-honoured');
  });

  const limited = (memory) => ({
    containers: [container('app', { resources: { limits: { memory } } })],
  });
  const MIB = 2 ** 20;

  test.each([
    ['limits-fit-their-cgroup', 'container', 128],
    ['limits-fit-their-cgroup', 'cgroup', 32],
    ['resized-only-as-asked', 'container', 48],
  ])('%s, when the %s gets %i MiB', (invariant, part, mebibytes) => {
    const { simulation, world, subject, run } = running(pod('web', limited('64Mi')));
    simulation.perform({ apply: pod('web', limited('128Mi')) });
    const limits = { cpuShares: 2, memoryBytes: mebibytes * MIB };
    if (part === 'cgroup') world.host.createCgroup(subject, limits);
    else world.runtime.updateContainer(run('app'), limits);
    expect(simulation.breach?.invariant).toBe(invariant);
  });

  test('a resize is owed until its container has the new limit', () => {
    const { simulation, world, subject } = running(pod('web', limited('64Mi')));
    simulation.perform({ apply: pod('web', limited('128Mi')) });
    expect(debtTo(subject, world)).toBe('container app has its old memory limit');
    simulation.advance(5 * SECOND);
    expect(debtTo(subject, world)).toBeUndefined();
  });

  test('lasting-errors-are-explained', () => {
    const { simulation, world, subject } = running(pod('web'));
    world.changed('error-lasted', {
      pod: subject,
      error: 'busy',
      explain: () => simulation.findings(),
    });
    expect(simulation.breach?.invariant).toBe('lasting-errors-are-explained');
  });

  test('static-pods-take-turns', () => {
    const { simulation, world, start } = running(pod('etcd'));
    simulation.perform({ addStatic: pod('etcd') });
    start('app', Object.assign(world.latest.get('default/etcd-node-1'), { hasCgroup: true }));
    expect(simulation.breach?.invariant).toBe('static-pods-take-turns');
  });
});

describe('a broken policy breaks its invariant', () => {
  const never = () => blocked('never', 'it never may');
  const keepSandboxes = (...args) =>
    defaultPolicies.collectSandbox(...args) === 'stop' ? 'stop' : null;
  const throwing = () => {
    throw new Error('oops');
  };

  test.each([
    ['restarts-back-off', /again after only/, { restartDelay: () => 0 }],
    ['converges', /default\/web: it has no sandbox/, { mayCreateSandbox: never }],
    ['converges', /default\/web: it has no status/, { statusTarget: () => null }],
    ['converges', /the node is not Ready/, { nodeReadiness: never }],
    ['nothing-leaks', /it is still in the API/, { mayDeletePod: never }],
    ['nothing-leaks', /its sandbox is still there/, { collectSandbox: keepSandboxes }],
    ['engine-keeps-going', /oops/, { mayCreateSandbox: throwing }],
  ])('%s: %s', (invariant, message, policies) => {
    const programs = [{ exitCode: 1, runs: 3 }];
    const simulation = new Simulation({
      seed: 1,
      node: { runtimeEvents: true },
      programs,
      policies,
    });
    simulation.perform({ apply: pod('web') });
    simulation.advance(60 * SECOND);
    simulation.converge();
    expect(simulation.breach).toMatchObject({ invariant, message: expect.stringMatching(message) });
  });
});
