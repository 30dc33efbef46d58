import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { eventCodecs } from '../../src/events/index.js';
import { Fold } from '../../src/machines/index.js';
import { mayDeletePod } from '../../src/projections/delayed-deletion.js';
import { progressOf } from '../../src/projections/pod-progress.js';
import { findingsOf } from '../../src/diagnosis/diagnose.js';
import { heldResourcesOf } from '../../src/projections/held-resources.js';
import { blockersOf } from '../../src/projections/verdict.js';
import { app, data, id, RUNTIME, sandbox, started, stopped, tell, web } from '../support/story.js';

const answers = ({ pod, node }) =>
  progressOf(pod, node, node.at)
    .steps.slice(0, 4)
    .map(({ step }) => step.verdict.answer);

describe('a kubelet’s timeout, which has the pod’s name for a claim', () => {
  const disk = { name: 'pvc-1', uniqueName: 'kubernetes.io/csi/disk.example^1' };
  const timeout = (at, name = 'data') => [
    at,
    'volume.mount-failed',
    { name, error: 'timed out waiting for the condition' },
  ];
  const failure = (at) => [at, 'volume.mount-failed', { ...disk, staging: true, error: 'no disk' }];
  const volumesAfter = (...facts) =>
    tell([[0, 'pod.added'], ...facts]).pod.volumes.map(({ name, mountFailures }) => [
      name,
      mountFailures.count,
    ]);

  it('is no second volume, and no attempt', () => {
    expect(volumesAfter(failure(1), timeout(120), failure(125))).toEqual([['pvc-1', 2]]);
  });

  it('stands in for the failure of a call that has not answered', () => {
    const hung = [[1, 'volume.mount-started', disk], timeout(120), timeout(245)];
    expect(volumesAfter(...hung)).toEqual([['pvc-1', 2]]);
    expect(volumesAfter(...hung, failure(250))).toEqual([['pvc-1', 1]]);
  });

  it('is of another volume once the claim’s failures have long ceased', () => {
    expect(volumesAfter(failure(1), timeout(600, 'logs')).map(([name]) => name)).toEqual([
      'pvc-1',
      'logs',
    ]);
  });
});

describe('a pod’s teardown', () => {
  it('waits for a container that starts just after the deletion', () => {
    const story = tell([
      [0, 'pod.added'],
      [1, 'sandbox.started', sandbox],
      [2, 'container.created', app],
      [2.1, 'pod.deletion-requested'],
      [2.2, 'container.started', app],
    ]);
    expect(story.pod.position).toMatchObject({ state: 'running', substate: 'stopping' });
    expect(answers(story)[0]).toBe('blocked');
  });

  it('passes through all five states', () => {
    const fold = new Fold({ kind: 'evidence' });
    const { history } = tell([
      ...stopped,
      [12.5, 'sandbox.network-released', sandbox],
      [13, 'volume.unmounted', data],
      [14, 'pod.removed'],
    ]);
    const seen = [...history.events].map((event) => {
      fold.apply(event);
      return fold.node.pods.get(web.uid).position.state;
    });
    expect([...new Set(seen)]).toEqual([
      'pending',
      'running',
      'terminated',
      'volumes-cleaned',
      'deleted',
    ]);
  });

  it('stays terminated while a volume is mounted, even after a force deletion', () => {
    const story = tell([...stopped, [13, 'volume.unmount-failed', data], [14, 'pod.removed']]);
    expect(story.states).toMatchObject({
      pod: 'terminated.releasing-volumes',
      volumes: ['terminated.unmount-failing'],
    });
    const mount = heldResourcesOf(story.pod, story.node).find(({ kind }) => kind === 'mount');
    expect(mount.id).toBe(`/var/lib/kubelet/pods/${web.uid}/volumes/kubernetes.io~empty-dir/data`);
  });

  it('never invents clean-up when the object disappears', () => {
    expect(tell([...started, [10, 'pod.removed']]).states).toEqual({
      pod: 'running.stopping',
      containers: ['running.active'],
      volumes: ['running.mounted'],
      sandboxes: ['running.stopping'],
    });
  });

  it('takes the removal of its directory as word that nothing runs or is mounted', () => {
    expect(tell([...started, [20, 'pod.directory-cleaned']]).states).toEqual({
      pod: 'deleted',
      containers: ['volumes-cleaned'],
      volumes: ['volumes-cleaned.unmounted'],
      sandboxes: ['terminated.stopped'],
    });
  });

  it('goes back when a second volume turns up', () => {
    const beats = [
      ...stopped,
      [13, 'volume.unmounted', data],
      [14, 'volume.unmount-failed', { name: 'logs' }],
    ];
    expect(tell(beats).states.pod).toBe('terminated.releasing-volumes');
  });
});

describe('a state is entered on evidence alone', () => {
  const spec = { initContainers: [{ name: 'migrate' }], containers: [{ name: 'app' }] };

  it('stays unknown while the pod has only been named or told to stop', () => {
    expect(tell([[0, 'pod.seen']]).states.pod).toBe('pending.unknown');
    expect(tell([[0, 'pod.evicted']]).states.pod).toBe('pending.unknown');
  });

  it('is running once a container is backed off, and pending while that is an init container', () => {
    const looping = (name) => [
      [0, 'pod.added', { spec }],
      [1, 'container.backed-off', { name }],
    ];
    expect(tell(looping('app')).pod).toMatchObject({
      position: { state: 'running' },
      entered: { inferred: true },
    });
    expect(tell(looping('migrate')).pod.position.state).toBe('pending');
  });

  it('has not terminated just because the one container that a log names is not running', () => {
    const deleted = [
      [0, 'container.backed-off', { name: 'sidecar' }],
      [1, 'pod.deletion-requested'],
    ];
    expect(tell(deleted).states.pod).toBe('running.stopping');
    expect(tell([...deleted, [2, 'pod.terminated']]).states.pod).toMatch(/^terminated/);
  });

  it('has one run of a container at a time, though a log shows no exit', () => {
    const probed = (second, letter) => [
      second,
      'container.probe-failed',
      { name: 'app', id: id(letter), probe: 'liveness' },
    ];
    expect(tell([probed(0, 'a'), probed(20, 'b')]).states.containers).toEqual([
      'terminated.exited',
      'running.active',
    ]);
  });

  it('does not take a sandbox’s exit for the release of its network', () => {
    const beats = [...stopped, [12.5, 'sandbox.exited', sandbox]];
    expect(tell(beats).states.pod).toBe('terminated.releasing-network');
  });

  it('does not count a volume that never mounted as held', () => {
    const failing = [[0, 'volume.mount-failed', data]];
    const { pod, node } = tell(failing);
    expect(heldResourcesOf(pod, node)).toEqual([]);
    expect(tell([...failing, [1, 'pod.terminated']]).states.volumes).toEqual(['deleted']);
  });

  it('keeps failed creations apart from the sandbox that starts at last', () => {
    const { pod } = tell([
      [0, 'sandbox.create-failed'],
      [9, 'sandbox.started', sandbox],
    ]);
    expect(pod.sandboxes).toMatchObject([
      { id: null, createFailures: { count: 1 } },
      { id: sandbox.id, createFailures: null },
    ]);
  });

  it('keeps an address through a report that does not repeat it', () => {
    const status = (fields) => ['pod.status-reported', { phase: 'Running', ...fields }];
    const { pod } = tell([
      [0, ...status({ ip: '10.1.0.2' })],
      [1, ...status({})],
    ]);
    expect(pod.reportedStatus.ip).toBe('10.1.0.2');
  });
});

describe('the deletion gates', () => {
  it('answer unknown where a kubelet’s log cannot show a step', () => {
    expect(answers(tell(stopped))).toEqual(['satisfied', 'unknown', 'blocked', 'unknown']);
  });

  it('answer satisfied where the runtime’s log shows it', () => {
    const story = tell([...stopped, [13, 'sandbox.network-released', sandbox, RUNTIME]]);
    expect(answers(story)[1]).toBe('satisfied');
  });

  it('name what blocks, with its evidence', () => {
    const { pod, node } = tell([...stopped, [13, 'volume.unmount-failed', data]]);
    expect(blockersOf(mayDeletePod(pod, node))).toMatchObject([
      {
        reason: 'unmount-failing',
        detail: 'volume data cannot be unmounted',
        evidence: [{ origin: { line: 9 } }],
      },
    ]);
  });

  it('answer unknown on a live node until it has listed what exists', () => {
    const fold = new Fold({ kind: 'live' });
    const answer = () => mayDeletePod(fold.node.pods.get(web.uid), fold.node).answer;
    fold.apply({ type: 'pod.added', at: 1, pod: web });
    fold.apply({ type: 'pod.deletion-requested', at: 2, pod: web });
    expect(answer()).toBe('unknown');
    fold.apply({ type: 'node.listed', at: 3, inventory: 'runtime' });
    expect(answer()).toBe('unknown');
    fold.apply({ type: 'node.listed', at: 4, inventory: 'volumes' });
    expect(answer()).toBe('satisfied');
  });
});

describe('what becomes of a fact', () => {
  const outcomes = (...facts) => {
    const fold = new Fold({ kind: 'evidence' });
    return facts.map(([type, fields], at) => fold.apply({ type, at, pod: web, ...fields }));
  };

  it('is applied, then redundant', () => {
    expect(outcomes(['container.started', app], ['container.started', app])).toEqual([
      'applied',
      'redundant',
    ]);
  });

  it('is bridged when something unseen must have come first, which is marked as inferred', () => {
    expect(outcomes(['container.exited', app])).toEqual(['bridged']);
    expect(tell([[5, 'container.exited', app]]).pod.containers[0].start.inferred).toBe(true);
  });

  it('is an anomaly when it cannot be squared with the past', () => {
    expect(outcomes(['container.removed', app], ['container.stop-failed', app]).at(-1)).toBe(
      'anomaly',
    );
  });

  it('is refined by a later source that knows the exit code', () => {
    const beats = [
      ...started,
      [5, 'container.exited', app],
      [6, 'container.exited', { ...app, exitCode: 3 }],
    ];
    expect(tell(beats).states.containers).toEqual(['terminated.failed']);
  });
});

it('never throws, whatever happens in whatever order', () => {
  const types = [...eventCodecs.keys()].filter((type) =>
    /^(pod|mirror|container|sandbox|volume)\./.test(type),
  );
  const fields = fc.record(
    {
      type: fc.constantFrom(...types),
      id: fc.constantFrom(id('a'), id('b')),
      name: fc.constantFrom('app', 'proxy'),
      exitCode: fc.nat(1),
      probe: fc.constantFrom('liveness', 'readiness'),
      on: fc.constantFrom('cgroup', 'volumes'),
      until: fc.constantFrom('network', 'predecessor'),
      reason: fc.constantFrom('Deferred', 'Error'),
      source: fc.constantFrom('api', 'file'),
    },
    { requiredKeys: ['type', 'probe', 'on', 'until', 'reason'] },
  );
  const property = fc.property(fc.array(fields, { maxLength: 40, size: 'max' }), (facts) => {
    const fold = new Fold({ kind: 'evidence' });
    facts.forEach((fact, second) => fold.apply({ ...fact, at: second * 1e7, pod: web }));
    for (const finding of findingsOf({ node: fold.node, now: fold.node.at, sources: [] })) {
      expect(finding.evidence).not.toEqual([]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
});
