import { expect, test } from 'vitest';
import { findingsOf } from '../../src/diagnosis/diagnose.js';
import { kubernetesEvents } from '../../src/projections/index.js';
import { container, podObject, Rig } from './rig.js';

const MIB = 2 ** 20;
const resizingRig = () => new Rig({ config: { resizesInPlace: true } });

const size = (cpu, memory) => ({ requests: { cpu }, limits: { cpu, memory } });
const sized = (sizes, fields = {}) => ({
  containers: Object.entries(sizes).map(([name, resources]) =>
    container(name, { resources, ...fields }),
  ),
});
const app = (cpu, memory = '64Mi', fields = {}) => sized({ app: size(cpu, memory) }, fields);
const started = (spec) => resizingRig().add('web', spec).advance(2).mark();

const resizeConditions = (rig, uid = 'web') =>
  rig
    .status(uid)
    .conditions.filter(({ type }) => type.startsWith('PodResize'))
    .map(({ type, reason }) => [type, reason].join(' ').trim());
const appStatus = (rig) => rig.status('web').containerStatuses[0];
const stalled = ({ engine }) =>
  findingsOf({ node: engine.node, now: engine.now, sources: [] })
    .filter(({ code }) => code === 'resize-stalled')
    .map(({ state }) => state);

test('a pod’s cgroup grows before its container, and shrinks after it', () => {
  const rig = started(app('1'));
  expect(appStatus(rig).resources).toEqual(size('1', '64Mi'));
  rig.update('web', { spec: app('2', '128Mi') });
  expect(rig.operations()).toEqual(['update-cgroup web', 'update-container web/app']);
  const limits = { cpuShares: 2048, cpuQuotaMicros: 200_000, memoryBytes: 128 * MIB };
  expect(rig.calls('update-')).toMatchObject([{ limits }, { limits }]);

  rig.update('web', { spec: app('1') });
  expect(rig.operations()).toEqual(['update-container web/app', 'update-cgroup web']);
  expect(appStatus(rig)).toMatchObject({ restartCount: 0, resources: size('1', '64Mi') });
  expect(resizeConditions(rig)).toEqual([]);
  const events = rig.tape.flatMap((event) => kubernetesEvents(event, rig.engine.node));
  expect(events.map(({ reason }) => reason).slice(-2)).toEqual([
    'ResizeStarted',
    'ResizeCompleted',
  ]);
});

test('where some limits fall and others rise, the cgroup changes between them', () => {
  const rig = started(sized({ a: size('1', '64Mi'), b: size('1', '256Mi') }));
  rig.update('web', { spec: sized({ a: size('1', '128Mi'), b: size('2', '32Mi') }) });
  const steps = rig
    .calls('update-')
    .map(({ name = 'pod', limits }) => [
      name,
      limits.cpuQuotaMicros / 1e5,
      limits.memoryBytes / MIB,
    ]);
  expect(steps).toEqual([
    ['b', 1, 32],
    ['pod', 3, 160],
    ['a', 1, 128],
    ['b', 2, 32],
  ]);
});

test('where the total stays the same, one container gives way before the other grows', () => {
  const rig = started(sized({ a: size('1', '64Mi'), b: size('1', '128Mi') }));
  rig.update('web', { spec: sized({ a: size('1', '128Mi'), b: size('1', '64Mi') }) });
  expect(rig.operations()).toEqual(['update-container web/b', 'update-container web/a']);
});

test('a cgroup that only grows does not wait for a container whose update is failing', () => {
  const rig = started(sized({ a: size('1', '64Mi'), b: size('1', '128Mi') }));
  rig.fail('update-container web/b');
  rig.update('web', { spec: sized({ a: size('1', '256Mi'), b: size('1', '64Mi') }) });
  expect(rig.operations()).toEqual(['update-cgroup web', 'update-container web/b']);
});

test('a new run waits for an update of the cgroup whose size has been withdrawn', () => {
  const rig = started(app('2'))
    .hold('update-cgroup')
    .update('web', { spec: app('1') });
  rig.update('web', { spec: app('2') }).exit('web', 'app', 1);
  expect(rig.advance(2).running('web', 'app')).toBeUndefined();
  expect(rig.release('update-cgroup').advance(2).running('web', 'app')).toBeDefined();
});

test('an infeasible size is never given, even to a new run, and can be withdrawn', () => {
  const rig = started(app('1')).update('web', { spec: app('100') });
  expect(rig.condition('web', 'PodResizePending')).toMatchObject({
    reason: 'Infeasible',
    message: "Node didn't have enough capacity: cpu, requested: 100000, capacity: 4000",
  });
  rig.exit('web', 'app', 1).start(rig.engine.baseline()).advance(1);
  expect(rig.calls('create-container').map(({ limits }) => limits.cpuShares)).toEqual([1024, 1024]);
  expect(appStatus(rig).allocatedResources).toEqual({ cpu: '1' });
  expect([resizeConditions(rig), stalled(rig)]).toEqual([
    ['PodResizePending Infeasible'],
    ['open'],
  ]);

  rig.update('web', { spec: app('1') });
  expect([resizeConditions(rig), stalled(rig)]).toEqual([[], ['resolved']]);
  expect(rig.calls('update-')).toEqual([]);
});

test('a pod that waits for room gets what a resize frees', () => {
  const rig = started(app('3')).add('old', app('1')).hold('stop-container').remove('old');
  expect(rig.add('young', app('1')).running('young', 'app')).toBeUndefined();
  expect(rig.update('web', { spec: app('2') }).running('young', 'app')).toBeDefined();
});

test('deferred resizes get the room that is freed in the order of their priority', () => {
  const rig = started(app('1'))
    .add('db', { ...app('1'), priority: 10 })
    .add('hog', app('2'));
  rig.update('web', { spec: app('2500m') }).update('db', { spec: app('2500m') });
  expect(resizeConditions(rig, 'db')).toEqual(['PodResizePending Deferred']);
  rig.update('hog', { spec: app('500m') });
  expect(resizeConditions(rig, 'db')).toEqual([]);
  expect(resizeConditions(rig)).toEqual(['PodResizePending Deferred']);
  rig.delete('db').advance(2);
  expect(appStatus(rig).resources).toEqual(size('2500m', '64Mi'));
});

test('resizePolicy restarts a container for the resource that it names, and for no other', () => {
  const policy = { resizePolicy: [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }] };
  const rig = started(app('1', '64Mi', policy)).update('web', { spec: app('2', '64Mi', policy) });
  expect(rig.operations()).toEqual(['update-cgroup web', 'update-container web/app']);
  rig.update('web', { spec: app('2', '32Mi', policy) });
  expect(rig.operations()).toEqual([
    'stop-container web/app',
    'update-cgroup web',
    'pull-image web/app',
    'create-container web/app',
    'start-container web/app',
  ]);
  expect(appStatus(rig)).toMatchObject({ restartCount: 1, resources: size('2', '32Mi') });
});

test('a pod in CrashLoopBackOff gets its new cgroup limit, and then starts at once', () => {
  const rig = started(app('1')).exit('web', 'app', 137).exit('web', 'app', 137).mark();
  expect(appStatus(rig).state.waiting.reason).toBe('CrashLoopBackOff');
  rig.update('web', { spec: app('1', '128Mi') });
  expect(rig.operations().slice(0, 3)).toEqual([
    'update-cgroup web',
    'pull-image web/app',
    'create-container web/app',
  ]);
  expect(rig.calls('create-container').at(-1).limits.memoryBytes).toBe(128 * MIB);
});

test.each(['tape', 'baseline'])('a failing resize is shown, and goes on from a %s', (from) => {
  const rig = started(app('2', '128Mi')).fail('update-container', 'too much is in use');
  rig.update('web', { spec: app('1') });
  rig.start(from === 'tape' ? rig.tape : rig.engine.baseline()).advance(20);
  expect(rig.condition('web', 'PodResizeInProgress')).toMatchObject({
    reason: 'Error',
    message: 'too much is in use',
  });
  expect(appStatus(rig)).toMatchObject({
    allocatedResources: { cpu: '1' },
    resources: size('2', '128Mi'),
  });
  expect(rig.calls('create-cgroup').at(-1).limits.memoryBytes).toBe(128 * MIB);

  rig.mark().release('update-container').advance(20);
  expect(rig.operations()).toEqual(['update-container web/app', 'update-cgroup web']);
  expect([resizeConditions(rig), stalled(rig)]).toEqual([[], ['resolved']]);
});

test('an update that may have landed is written over when the resize is undone', () => {
  const rig = started(app('1')).fail('update-container', 'connection lost', { uncertain: true });
  rig.update('web', { spec: app('2') }).update('web', { spec: app('1') });
  rig.mark().release('update-container').advance(20);
  expect(rig.operations()).toEqual(['update-container web/app', 'update-cgroup web']);
});

test('without a tape, a running pod is admitted at the size in its status', () => {
  const rig = started(app('1')).update('web', { spec: app('100') });
  rig.update('web', {}).start([]).advance(2);
  expect(rig.status('web').phase).toBe('Running');
  expect(resizeConditions(rig)).toEqual(['PodResizePending Infeasible']);
});

test('a static pod is not resized, nor any pod on ports that cannot', () => {
  const rig = new Rig().add('web', app('1')).advance(2);
  expect(appStatus(rig).resources).toBeUndefined();
  rig.update('web', { spec: app('2') });
  expect(resizeConditions(rig)).toEqual(['PodResizePending Infeasible']);

  const other = resizingRig()
    .addStatic('etcd', app('1'))
    .put(podObject('etcd', app('2')), 'file');
  expect(other.facts('pod.resize-failed')).toMatchObject([{ reason: 'Infeasible' }]);
});
