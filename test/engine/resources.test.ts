import { describe, expect, it } from 'vitest';
import { container, GIB, requesting, Rig, withVolume } from './rig.js';

const CRITICAL = { priority: 2_000_000_000 };
const reasonOf = (rig, uid) => rig.advance(1).status(uid).reason ?? rig.status(uid).phase;
const hostPort = (port) => ({
  containers: [container('app', { ports: [{ containerPort: 80, hostPort: 80, ...port }] })],
});

describe('admission', () => {
  it('counts the pods of one list against each other, oldest first', () => {
    const rig = new Rig();
    for (const [uid, second] of [
      ['young', 9],
      ['old', 1],
    ]) {
      const metadata = { uid, name: uid, creationTimestamp: `2024-01-01T00:00:0${second}Z` };
      rig.objects.api.set(uid, { metadata, spec: requesting({ cpu: '3' }) });
    }
    rig.list('api');
    expect([reasonOf(rig, 'old'), reasonOf(rig, 'young')]).toEqual(['Running', 'OutOfcpu']);
    expect(rig.status('young').phase).toBe('Failed');
  });

  it.each([
    [requesting({ memory: '9Gi' }), 'OutOfmemory'],
    [{ nodeSelector: { disk: 'ssd' } }, 'NodeAffinity'],
    [{ nodeName: 'node-2' }, 'NodeName'],
    [{ os: { name: 'windows' } }, 'PodOSNotSupported'],
    [{ ...requesting({ cpu: 9 }), nodeName: 'node-2' }, 'OutOfcpu'],
  ])('rejects %j as %s', (spec, reason) => {
    const rig = new Rig().add('pod', spec);
    expect(reasonOf(rig, 'pod')).toBe(reason);
    expect(rig.operations()).toEqual([]);
  });

  it.each([
    ['In', ['a', 'b'], 'Running'],
    ['NotIn', ['b'], 'NodeAffinity'],
    ['Exists', [], 'Running'],
    ['DoesNotExist', [], 'NodeAffinity'],
  ])('holds required affinity %s %j to the node’s labels', (operator, values, outcome) => {
    const nodeSelectorTerms = [{ matchExpressions: [{ key: 'zone', operator, values }] }];
    const rig = new Rig().observe({
      type: 'node-changed',
      node: { metadata: { labels: { zone: 'b' } } },
    });
    rig.add('pod', {
      affinity: {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
      },
    });
    expect(reasonOf(rig, 'pod')).toBe(outcome);
  });

  it('refuses a sysctl with the kubelet’s reason', () => {
    const rig = new Rig({ findUnsupported: () => ['sysctl kernel.msgmax'] }).add('db');
    expect(rig.status('db').reason).toBe('SysctlForbidden');
  });

  it('refuses by name what the node cannot do', () => {
    const rig = new Rig().add('db', withVolume('data', { nfs: { server: 'nas' } }));
    expect(rig.status('db')).toMatchObject({
      reason: 'UnsupportedFeature',
      message: expect.stringContaining('nfs volume data'),
    });
  });

  it.each([
    [{}, {}, 'NodePorts'],
    [{ hostIP: '10.0.0.1' }, {}, 'NodePorts'],
    [{ hostIP: '10.0.0.1' }, { hostIP: '10.0.0.2' }, 'Running'],
    [{}, { protocol: 'UDP' }, 'Running'],
  ])('with host port %j taken, gives %j %s', (first, second, outcome) => {
    expect(reasonOf(new Rig().add('a', hostPort(first)).add('b', hostPort(second)), 'b')).toBe(
      outcome,
    );
  });

  it('makes a pod wait for the port of one that was deleted by force', () => {
    const rig = new Rig()
      .add('a', hostPort({}))
      .hold('stop-container')
      .remove('a')
      .add('b', hostPort({}));
    expect(reasonOf(rig, 'b')).toBe('Pending');
    expect(reasonOf(rig.release('stop-container'), 'b')).toBe('Running');
  });

  it('keeps the room of a static pod for its next version', () => {
    const rig = new Rig().addStatic('etcd', hostPort({}), { uid: 'v1' }).hold('remove-cgroup');
    rig.remove('v1').addStatic('etcd', hostPort({}), { uid: 'v2' }).add('intruder', hostPort({}));
    expect(reasonOf(rig.release('remove-cgroup'), 'intruder')).toBe('NodePorts');
    expect(rig.calls('run-sandbox').map(({ pod }) => pod.uid)).toEqual(['v1', 'v2']);
  });

  it('checks NoExecute taints alone, for new pods that are not static', () => {
    const taints = [
      { key: 'db', value: 'yes', effect: 'NoExecute' },
      { key: 'soft', effect: 'NoSchedule' },
    ];
    const rig = new Rig()
      .add('earlier')
      .observe({ type: 'node-changed', node: { metadata: {}, spec: { taints } } });
    rig.add('plain').add('wrong', { tolerations: [{ key: 'db', value: 'no' }] });
    rig.add('tolerant', { tolerations: [{ key: 'db', operator: 'Exists' }] }).addStatic('static');
    expect(rig.facts('pod.rejected').map(({ pod, reason }) => [pod.name, reason])).toEqual([
      ['plain', 'TaintToleration'],
      ['wrong', 'TaintToleration'],
    ]);
  });
});

describe('preemption', () => {
  const fixed = (cpu) => requesting(undefined, { cpu, memory: '1Gi' });
  const victims = (rig) => rig.facts('pod.preempted').map(({ pod }) => pod.name);

  it('spares Guaranteed pods if lower classes suffice, and takes the closest fit', () => {
    const rig = new Rig()
      .add('fixed', fixed('1'))
      .add('small', requesting({ cpu: '1' }))
      .add('large', requesting({ cpu: '2' }))
      .add('idle');
    rig.add('vital', { ...requesting({ cpu: '2' }), ...CRITICAL });
    expect(victims(rig)).toEqual(['large']);
    expect(rig.status('large')).toMatchObject({ phase: 'Failed', reason: 'Preempting' });
    expect(rig.condition('large', 'DisruptionTarget').reason).toBe('TerminationByKubelet');
    expect(reasonOf(rig, 'vital')).toBe('Running');
  });

  it('stops victims one at a time, and starts the critical pod after the last', () => {
    const rig = new Rig()
      .add('a', requesting({ cpu: '2' }))
      .add('b', fixed('2'))
      .hold('stop-container');
    rig.add('vital', { ...requesting({ cpu: '4' }), ...CRITICAL });
    expect([victims(rig), reasonOf(rig, 'vital')]).toEqual([['a'], 'Pending']);
    rig.release('stop-container');
    expect([victims(rig), reasonOf(rig, 'vital')]).toEqual([['a', 'b'], 'Running']);
  });

  it('kills nobody if that would not be enough', () => {
    const rig = new Rig()
      .add('a', requesting({ cpu: '2' }))
      .add('vital', { ...requesting({ cpu: '5' }), ...CRITICAL });
    expect([victims(rig), reasonOf(rig, 'vital')]).toEqual([[], 'UnexpectedAdmissionError']);
  });

  it('is a policy that can be replaced', () => {
    const rig = new Rig({ policies: { onAdmissionFailure: (_, [first]) => ({ reject: first }) } });
    rig
      .add('a', requesting({ cpu: '3' }))
      .add('vital', { ...requesting({ cpu: '3' }), ...CRITICAL });
    expect(reasonOf(rig, 'vital')).toBe('OutOfcpu');
  });
});

describe('eviction', () => {
  const evicted = (rig) => rig.facts('pod.evicted').map(({ pod }) => pod.name);
  const pressure = (rig, type) =>
    rig
      .calls('report-node')
      .at(-1)
      .conditions.find((each) => each.type === type).status;
  function read(rig, signal, available, pods = []) {
    rig.stats = { signals: [{ signal, available, capacity: 100 * GIB }], pods, cpu: [] };
    return rig.advance(10.1);
  }
  const memory = (rig, available, pods?) => read(rig, 'memory.available', available, pods);

  it('ranks pods over their request first, then by priority, then by excess, one each round', () => {
    const rig = new Rig()
      .add('within', requesting({ memory: '4Gi' }))
      .add('favoured', { priority: 9 })
      .add('little')
      .add('much');
    const usage = Object.entries({ within: 3, favoured: 3, little: 1, much: 2 }).map(
      ([uid, gib]) => ({ uid, memoryBytes: gib * GIB }),
    );
    expect(evicted(memory(rig, 0, usage))).toEqual(['much']);
    expect(evicted(rig.advance(30))).toEqual(['much', 'little', 'favoured', 'within']);
    expect(rig.status('much')).toMatchObject({ phase: 'Failed', reason: 'Evicted' });
    expect(rig.objects.api.size).toBe(4);
  });

  it('spares the others while the worst offender is stopping anyway, but not for ever', () => {
    const rig = new Rig()
      .add('hog', { terminationGracePeriodSeconds: 60 })
      .add('modest')
      .hold('stop-container')
      .remove('hog');
    const usage = [
      { uid: 'hog', memoryBytes: 9 * GIB },
      { uid: 'modest', memoryBytes: GIB },
    ];
    expect(evicted(memory(rig, 0, usage).advance(70))).toEqual([]);
    expect(evicted(rig.advance(30))).toEqual(['modest']);
  });

  it('gives a victim its whole grace period before it takes the next', () => {
    const soft = { signal: 'memory.available', below: { quantity: GIB }, graceSeconds: 0 };
    const slow = { terminationGracePeriodSeconds: 90 };
    const rig = new Rig({ config: { evictionThresholds: [soft], evictionMaxPodGraceSeconds: 90 } })
      .add('a', slow)
      .add('b', slow)
      .hold('stop-container');
    expect(evicted(memory(rig, 0).advance(100))).toEqual(['a']);
    expect(evicted(rig.advance(40))).toEqual(['a', 'b']);
  });

  it('starts strictly below the threshold, and the condition outlasts it by five minutes', () => {
    const rig = new Rig();
    expect(pressure(memory(rig, 100 * 2 ** 20), 'MemoryPressure')).toBe('False');
    expect(pressure(memory(rig, 0), 'MemoryPressure')).toBe('True');
    expect(pressure(memory(rig, GIB).advance(290), 'MemoryPressure')).toBe('True');
    expect(pressure(rig.advance(15), 'MemoryPressure')).toBe('False');
  });

  it('waits out a soft threshold, and goes on until the minimum is reclaimed', () => {
    const soft = {
      signal: 'memory.available',
      below: { quantity: GIB },
      graceSeconds: 25,
      minimumReclaim: { quantity: GIB },
    };
    const rig = new Rig({ config: { evictionThresholds: [soft], evictionMaxPodGraceSeconds: 9 } })
      .add('a')
      .add('b')
      .add('c');
    expect(evicted(memory(rig, 0).advance(20))).toEqual([]);
    expect(evicted(memory(memory(memory(rig, 0), 1.5 * GIB), 2 * GIB))).toEqual(['a', 'b']);
    expect(rig.calls('stop-container')[0].graceSeconds).toBe(9);
  });

  it('spares critical pods, or with the option only static ones', () => {
    const outcomes = [false, true].map((evictsCriticalPods) => {
      const rig = new Rig({ config: { evictsCriticalPods } })
        .add('dns', CRITICAL)
        .addStatic('etcd');
      return evicted(memory(rig, 0).advance(60));
    });
    expect(outcomes).toEqual([[], ['dns']]);
  });

  it('admits under memory pressure all but BestEffort pods, and under disk pressure only critical ones', () => {
    const outcomes = ['memory.available', 'nodefs.available'].map((signal) => {
      const rig = read(new Rig(), signal, 0)
        .add('idle')
        .add('sized', requesting({ cpu: 1 }))
        .add('vital', CRITICAL);
      return ['idle', 'sized', 'vital'].map((uid) => reasonOf(rig, uid));
    });
    expect(outcomes).toEqual([
      ['Evicted', 'Running', 'Running'],
      ['Evicted', 'Evicted', 'Running'],
    ]);
  });

  it('frees the disk of dead containers and images before it touches a pod', () => {
    const rig = new Rig();
    rig.images = { ...rig.images, images: [{ imageRef: 'old', bytes: 1, inUse: false }] };
    rig.add('web').add('job', { restartPolicy: 'Never' }).exit('job', 'app', 0).advance(425).mark();
    expect(read(rig, 'nodefs.available', 0).operations()).toEqual([
      'remove-container job/app',
      'remove-sandbox job',
      'remove-image old',
    ]);
    expect(evicted(rig.advance(10))).toEqual(['web']);
  });

  it.each([
    ['ends', 60, []],
    ['hangs', 130, ['web']],
  ])('waits for a collection that %s, for up to two minutes', (_, seconds, victims) => {
    const rig = new Rig().add('web');
    rig.images = { ...rig.images, images: [{ imageRef: 'old', bytes: 50 * GIB, inUse: false }] };
    read(rig.advance(425).hold('remove-image'), 'imagefs.available', 0).advance(seconds);
    expect(evicted(read(rig, 'imagefs.available', 50 * GIB).release('remove-image'))).toEqual(
      victims,
    );
  });

  it.each([
    ['nodefs.available', 'volume', []],
    ['imagefs.available', 'layer', ['old']],
  ])('with a disk for images, relieves %s of what is on it', (signal, victim, removed) => {
    const rig = new Rig().add('layer').add('volume');
    rig.images = { ...rig.images, images: [{ imageRef: 'old', bytes: 1, inUse: false }] };
    const [layer, volume] = signal === 'nodefs.available' ? [20, 10] : [10, 20];
    const pods = [
      { uid: 'layer', diskBytes: layer, imageDiskBytes: layer },
      { uid: 'volume', diskBytes: volume, imageDiskBytes: 0 },
    ];
    const signals = [{ signal, available: 0, capacity: GIB }];
    rig.advance(425).stats = { signals, pods, cpu: [], hasImageDisk: true };
    expect(rig.advance(20).facts('pod.evicted')).toMatchObject([{ pod: { name: victim }, signal }]);
    expect([...new Set(rig.calls('remove-image').map(({ imageRef }) => imageRef))]).toEqual(
      removed,
    );
  });

  it('takes no pod that it could not stop, after a restart with the API server away', () => {
    const rig = new Rig().add('a').add('b').advance(20);
    rig.unlisted = ['api'];
    rig.start();
    expect(evicted(memory(rig, 0).advance(300))).toEqual([]);
    memory(rig, 50 * GIB).list('api');
    expect([reasonOf(rig, 'a'), reasonOf(rig, 'b')]).toEqual(['Running', 'Running']);
  });

  it('enforces a pod’s own storage limit without any pressure', () => {
    const rig = new Rig().add('full', withVolume('cache', { emptyDir: { sizeLimit: '1Mi' } }));
    read(rig, 'nodefs.available', 90 * GIB, [{ uid: 'full', volumeBytes: { cache: 2 ** 21 } }]);
    expect(rig.status('full')).toMatchObject({
      reason: 'Evicted',
      message: expect.stringContaining('"cache"'),
    });
    expect(rig.facts('pod.evicted')).toMatchObject([{ signal: 'emptydirfs.limit' }]);
    expect(rig.condition('full', 'DisruptionTarget')).toBeUndefined();
  });
});

describe('image collection', () => {
  it('goes from 85% down to 80%, longest unused first, sparing what is in use', () => {
    const rig = new Rig();
    const image = (imageRef, inUse) => ({ imageRef, bytes: 4, inUse });
    rig.images = {
      images: [image('recent', true), image('pause', true), image('a', false), image('b', false)],
      capacityBytes: 100,
      availableBytes: 16,
    };
    expect(rig.advance(601).operations()).toEqual([]);
    rig.images = {
      ...rig.images,
      images: [image('recent', false), ...rig.images.images.slice(1)],
      availableBytes: 14,
    };
    expect(rig.advance(300).operations()).toEqual(['remove-image a', 'remove-image b']);
  });
});

describe('QoS cgroups', () => {
  it('weigh the Burstable tier by its pods’ requests, raising it promptly', () => {
    const rig = new Rig()
      .add('a', requesting({ cpu: '500m' }))
      .add('b', requesting({ cpu: '1' }))
      .advance(1);
    const weights = () =>
      rig.calls('weigh-qos-cgroups').map(({ burstableCpuShares }) => burstableCpuShares);
    expect(weights()).toEqual([2, 1536]);
    rig.delete('a').advance(30).delete('b').advance(200);
    expect(weights()).toEqual([2, 1536, 2]);
  });

  it('are left alone when switched off', () => {
    const rig = new Rig({ config: { cgroupsPerQos: false } }).add('web').delete('web').advance(100);
    expect(rig.requests.filter(({ kind }) => kind.includes('cgroup'))).toEqual([]);
    expect(rig.objects.api.size).toBe(0);
  });
});
