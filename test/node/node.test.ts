import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { first, map } from 'rxjs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { architecture } from '../../src/node/architecture.js';
import { silentLogger } from '../../src/node/log.js';
import { systemClock } from '../../src/node/clock.js';
import {
  blocked,
  createNode,
  defaultPolicies,
  forEachPod,
  forNode,
  perPod,
  PodSet,
} from '../../src/index.js';
import { InputError } from '../../src/index.js';
import { recheck } from '../../src/engine/index.js';
import { DAY, HOUR } from '../../src/events/index.js';
import { openTape } from '../../src/node/file-tape.js';
import { batchesOf } from '../../src/tape/index.js';
import { PATIENCE } from '../agent/support.js';
import { Rig } from '../engine/rig.js';
import { scratchDir } from '../support/cli.js';
import { closing, read } from '../support/tape.js';

/** Containers that are only records, and run until they are stopped. */
class PaperRuntime {
  sandboxes = new Map();
  containers = new Map();
  calls: string[] = [];

  async runSandbox({ pod, attempt }) {
    const id = `${pod.uid}/${attempt}`;
    this.sandboxes.set(id, { id, pod, attempt, ready: true, ip: '203.0.113.2' });
    return { id, ip: '203.0.113.2' };
  }
  stopSandbox = async ({ id }) => void (this.sandboxes.get(id).ready = false);
  removeSandbox = async ({ id }) => void this.sandboxes.delete(id);
  async pullImage({ image }) {
    if (image === 'absent') throw new Error('GET https://cdn.test/blob?token=canary: not found');
    return { imageRef: image, wasPresent: true };
  }
  async createContainer({ pod, name, attempt, sandboxId, image }) {
    const id = `${pod.name}/${name}/${attempt}`;
    this.containers.set(id, { id, pod, name, attempt, sandboxId, image, state: 'created' });
    return { id };
  }
  async startContainer({ id }) {
    this.calls.push(`start ${id}`);
    this.containers.get(id).state = 'running';
  }
  async stopContainer({ id }) {
    this.calls.push(`stop ${id}`);
    return Object.assign(this.containers.get(id), { state: 'exited', exit: { exitCode: 0 } }).exit;
  }
  removeContainer = async ({ id }) => void this.containers.delete(id);
  async listRuntime({ podUid }) {
    const listed = (all) => [...all.values()].filter(({ pod }) => !podUid || pod.uid === podUid);
    return structuredClone({
      sandboxes: listed(this.sandboxes),
      containers: listed(this.containers),
    });
  }
  checkRuntime = async () => ({ networkReady: true });
}

/** Twenty times as fast as the real one. */
function fastClock() {
  const real = systemClock();
  const origin = real.now();
  return {
    now: () => origin + (real.now() - origin) * 20,
    schedule: (at, callback) => real.schedule(origin + Math.ceil((at - origin) / 20), callback),
  };
}

function setUp(options = {}) {
  const [runtime, pods, error] = [new PaperRuntime(), new PodSet(), vi.fn()];
  const tape = {
    events: [],
    isFull: false,
    recover: () => [...tape.events],
    append(events) {
      if (tape.isFull) throw new Error('no space left on device');
      tape.events.push(...events);
    },
  };
  const log = { ...silentLogger, error };
  const node = createNode({
    name: 'n',
    runtime,
    sources: [pods],
    tape,
    log,
    clock: fastClock(),
    ...options,
  });
  onTestFinished(() => node.stop());
  const statuses = {};
  node.status$.subscribe(({ pod, status }) => (statuses[pod.name] = status));
  return {
    ...{ node, runtime, pods, tape, error, statuses },
    add: (name, image = 'app', spec = {}) =>
      pods.add({ metadata: { name }, spec: { containers: [{ name: 'app', image }], ...spec } }),
    reaches: (name, phase) => vi.waitFor(() => expect(statuses[name]?.phase).toBe(phase), PATIENCE),
  };
}

test('a shutdown stops the pods, and then lets the machine go', async () => {
  const config = { shutdownPeriods: [{ priority: 0, graceSeconds: 30 }] };
  const { node, runtime, tape, add, reaches } = setUp({ config });
  const has = (type) => () => expect(tape.events.map((event) => event.type)).toContain(type);
  expect(node.shutdownChanged(true)).toBe(false);
  node.start();
  add('web');
  await reaches('web', 'Running');

  expect(node.shutdownChanged(true)).toBe(true);
  await vi.waitFor(has('node.shutdown-finished'), PATIENCE);
  expect(runtime.calls).toEqual(['start web/app/0', 'stop web/app/0']);

  node.shutdownChanged(false);
  await vi.waitFor(() => expect(runtime.calls.at(-1)).toBe('start web/app/1'), PATIENCE);
});

test('configuring a node touches nothing', () => {
  const touched = vi.fn();
  const clock = { now: touched, schedule: touched };
  const tape = { recover: touched, append: touched };
  const sources = [{ name: 'file', watch: touched }];
  const runtime = Object.assign(new PaperRuntime(), { listRuntime: touched });
  const node = createNode({ name: 'n', runtime, sources, clock, tape, extensions: [touched] });
  node.findings$.subscribe(touched);
  expect(node.note('mine', 'early', {})).toBe(false);
  expect(touched).not.toHaveBeenCalled();
});

test.each([
  [{ runtime: undefined }, 'a node needs a runtime'],
  [{ runtime: Object.assign(new PaperRuntime(), { listRuntime: 1 }) }, 'runtime lacks listRuntime'],
  [{ probes: { probe() {} } }, 'probes lacks runHook'],
  [{ tape: 'node.tape' }, 'tape lacks recover, append'],
  [{ custom: {} }, 'custom should be a function'],
  [{ sources: undefined }, 'sources should be a list'],
  [{ sources: [{ name: 'file' }] }, 'a source lacks watch'],
  [{ sources: [{ name: 'http', watch() {} }] }, 'unknown source "http"'],
  [{ sources: [new PodSet(), new PodSet()] }, 'two sources have the same name'],
  [{ sources: [{ name: 'api', watch() {} }] }, 'an api source needs an api port'],
  [{ name: undefined }, 'name is missing'],
  [{ volume: {} }, 'unknown option "volume"'],
  [{ config: { label: {} } }, 'unknown setting "label"'],
  [{ policies: { restartDelai: () => 0 } }, 'unknown policy "restartDelai"'],
  [{ policies: { restartDelay: 0 } }, 'the policy restartDelay should be a function'],
  [{ periods: { relist: 0 } }, 'the period relist should be a positive number'],
  [
    { config: { evictionThresholds: [{ signal: 'pid.available', below: { percentage: 5 } }] } },
    'unknown measure "percentage"',
  ],
  [{ extensions: [{ name: 'mine' }] }, 'extensions should be a list of functions'],
])('a mistake in the options is thrown at once (%#)', (options, message) => {
  expect(() => setUp(options)).toThrow(InputError);
  expect(() => setUp(options)).toThrow(message);
});

test('an extension without a rule is refused at the start', () => {
  const { node } = setUp({ extensions: [() => ({ name: 'mine' })] });
  expect(() => node.start()).toThrow('an extension needs a decide');
});

test.each([
  ['mine', 'raised', [1]],
  ['mine', 'raised', null],
  ['mine', 'raised', new Date(0)],
  ['mine', 5, {}],
])('a note that no tape could hold is thrown back (%#)', (extension, name, data) => {
  const { node } = setUp();
  node.start();
  expect(() => node.note(extension, name, data)).toThrow(InputError);
});

test('stopping leaves a pod running, and starting again adopts it', async () => {
  const { node, runtime, pods, add, reaches } = setUp();
  const uid = add('web');
  node.start();
  expect(() => node.start()).toThrow('already been started');
  await reaches('web', 'Running');
  node.stop();
  node.start();
  add('next');
  await reaches('next', 'Running');
  expect(runtime.calls).toEqual(['start web/app/0', 'start next/app/0']);

  node.stop();
  pods.remove(uid);
  node.start();
  await vi.waitFor(() => expect([...runtime.containers.keys()]).toEqual(['next/app/0']), PATIENCE);
});

test('another run of the program adopts the same pod, even one added just after the start', async () => {
  const before = setUp();
  before.add('web');
  before.node.start();
  await before.reaches('web', 'Running');
  before.node.stop();

  const { node, add, reaches } = setUp({ runtime: before.runtime, tape: before.tape });
  node.start();
  add('web');
  add('next');
  await reaches('next', 'Running');
  expect(before.runtime.calls).toEqual(['start web/app/0', 'start next/app/0']);
});

test('a changed pod replaces its namesake, and an unchanged one is left alone', async () => {
  const { node, runtime, add, reaches } = setUp();
  const uid = add('web', 'app:1');
  node.start();
  await reaches('web', 'Running');
  expect(add('web', 'app:1')).toBe(uid);
  expect(add('web', 'app:2')).not.toBe(uid);
  const calls = ['start web/app/0', 'stop web/app/0', 'start web/app/0'];
  await vi.waitFor(() => expect(runtime.calls).toEqual(calls), PATIENCE);
});

test.each([
  [undefined, 'needs metadata and a spec'],
  [{ containers: 'app' }, 'spec.containers should be a list'],
  [{ containers: [] }, 'has no containers'],
  [{ containers: [{ name: 'a' }] }, 'image is missing'],
  [{ containers: [{ name: 'a', image: '' }] }, 'container a needs an image'],
  [{ containers: ['x', 'y'].map((image) => ({ name: 'a', image })) }, '"a" is used twice'],
])('a pod set refuses the spec %j', (spec, message) => {
  expect(() => new PodSet().add({ metadata: { name: 'web' }, spec })).toThrow(message);
});

test('a pod’s manifest is kept for as long as the pod, even one that returns as it goes', async () => {
  const { node, runtime, pods } = setUp();
  const pod = {
    metadata: { name: 'web', uid: 'u' },
    spec: { containers: [{ name: 'app', image: 'a' }] },
  };
  const starts = () => runtime.calls.filter((call) => call.startsWith('start')).length;
  node.events$
    .pipe(first(({ type }) => type === 'container.exited'))
    .subscribe(() => pods.add(pod));
  pods.add(pod);
  node.start();
  await vi.waitFor(() => expect(starts()).toBe(1), PATIENCE);
  pods.remove('u');
  await vi.waitFor(() => expect(starts()).toBe(2), PATIENCE);
  expect(node.manifestOf({ uid: 'u' }).metadata.name).toBe('web');
  pods.remove('u');
  await vi.waitFor(
    () => expect(() => node.manifestOf({ uid: 'u' })).toThrow('No source'),
    PATIENCE,
  );
});

test('an operation is on the tape before its port is called', async () => {
  const { node, runtime, tape, add, reaches } = setUp();
  const append = tape.append;
  const startedAtCommit = [];
  tape.append = (events) => {
    if (events.some((event) => event.operation?.kind === 'start-container')) {
      startedAtCommit.push(runtime.calls.length);
    }
    append(events);
  };
  add('web');
  node.start();
  await reaches('web', 'Running');
  expect(startedAtCommit).toEqual([0]);
});

test('a subscriber that throws harms neither the node nor other subscribers', async () => {
  const { node, add, reaches, error } = setUp();
  const fail = () => {
    throw new Error('mine');
  };
  node.events$.subscribe(fail);
  node.status$.pipe(map(({ pod }) => pod)).subscribe({ next: async () => fail() });
  node.project(perPod(fail)).subscribe();
  add('web');
  node.start();
  await reaches('web', 'Running');
  expect(error).toHaveBeenCalledWith(expect.stringContaining('subscriber'), {
    error: new Error('mine'),
  });
});

test('a late subscriber is told the present state, and findings name what is wrong', async () => {
  const { node, tape, add, reaches } = setUp();
  add('web');
  add('broken', 'absent');
  node.start();
  await reaches('web', 'Running');
  const names = [];
  node.status$.subscribe(({ pod }) => names.push(pod.name)).unsubscribe();
  expect(names.sort()).toEqual(['broken', 'web']);
  let codes = [];
  node.findings$.subscribe((findings) => (codes = findings.map(({ code }) => code)));
  await vi.waitFor(() => expect(codes).toEqual(['image-pull-failed']), PATIENCE);
  expect(JSON.stringify(tape.events)).toContain('?token=[redacted]');
  expect(JSON.stringify(tape.events)).not.toContain('canary');
});

test('a full disk stops decisions, not workloads, until there is room again', async () => {
  const { node, runtime, pods, tape, error, add, reaches } = setUp();
  const uid = add('web');
  node.start();
  await reaches('web', 'Running');
  tape.isFull = true;
  pods.remove(uid);
  add('late');
  await vi.waitFor(() => expect(error.mock.calls.length).toBeGreaterThan(1), PATIENCE);
  expect(runtime.calls).toEqual(['start web/app/0']);

  tape.isFull = false;
  await reaches('late', 'Running');
  await vi.waitFor(() => expect(runtime.calls).toContain('stop web/app/0'), PATIENCE);
});

test('a pod that needs a port which the node lacks is refused by name', async () => {
  const { node, statuses, add, reaches } = setUp();
  add('web', 'app', { volumes: [{ name: 'cache', emptyDir: {} }] });
  node.start();
  await reaches('web', 'Failed');
  expect(statuses.web.message).toContain('volume "cache"');
});

test('labels and capacity add to the defaults, and what is undefined keeps its own', async () => {
  const config = { labels: { zone: 'a' }, capacity: { cpu: 8000 }, hostIps: undefined };
  const policies = { mayCreateSandbox: undefined };
  const { node, add, reaches } = setUp({ config, policies, periods: { relist: undefined } });
  const nodeSelector = {
    zone: 'a',
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': architecture,
  };
  add('web', 'app', { nodeSelector });
  node.start();
  await reaches('web', 'Running');
});

test('a policy replaces one rule', async () => {
  const mayCreateSandbox = (pod, state) =>
    pod.ref.name === 'held'
      ? blocked('frozen', 'changes are frozen')
      : defaultPolicies.mayCreateSandbox(pod, state);
  const { node, runtime, add, reaches } = setUp({ policies: { mayCreateSandbox } });
  add('held');
  add('web');
  node.start();
  await reaches('web', 'Running');
  expect([...runtime.sandboxes.values()].map(({ pod }) => pod.name)).toEqual(['web']);
});

test('an extension’s facts lead to its operations, and come back after a restart', async () => {
  const counts = [];
  function counter() {
    let [noted, done] = [0, 0];
    const started = new Map();
    return {
      name: 'counter',
      baseline: () => [],
      apply(event) {
        if (event.type === 'extension.noted') noted += event.data.by;
        if (event.operation?.kind === 'custom') started.set(event.operationId, event.operation);
        if (event.outcome === 'succeeded')
          done = started.get(event.operationId)?.data.noted ?? done;
      },
      decide: forNode((_, plan) => {
        if (noted > done)
          plan.want({ kind: 'custom', extension: 'counter', key: `${noted}`, data: { noted } });
      }),
    };
  }
  const { node } = setUp({
    extensions: [counter],
    custom: async ({ data }) => void counts.push(data.noted),
  });
  node.start();
  node.note('counter', 'raised', { by: 2 });
  await vi.waitFor(() => expect(counts).toEqual([2]), PATIENCE);
  node.note('counter', 'raised', { by: 3 });
  node.stop();
  node.start();
  await vi.waitFor(() => expect(counts).toEqual([2, 5]), PATIENCE);
});

test.each([-3_600_000, 3_600_000])('the system clock keeps its pace over a step of %d ms', (ms) => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const clock = systemClock();
  const before = clock.now();
  vi.setSystemTime(Date.now() + ms);
  vi.advanceTimersByTime(5);
  expect([clock.now() - before, clock.wallTime() - before]).toEqual([5000, (ms + 5) * 1000]);
});

test('a node whose only clock is set back goes on relisting, and tells that clock’s time', async () => {
  const fast = fastClock();
  let step = 0;
  const clock = {
    now: () => fast.now() + step,
    schedule: (at, callback) => fast.schedule(at - step, callback),
  };
  const { node, runtime, statuses, add, reaches } = setUp({ clock });
  add('web', 'app', { restartPolicy: 'Never' });
  node.start();
  await reaches('web', 'Running');
  step = -DAY;
  add('late');
  await reaches('late', 'Running');
  Object.assign(runtime.containers.get('web/app/0'), { state: 'exited', exit: { exitCode: 0 } });
  await reaches('web', 'Succeeded');
  expect(Math.abs(Date.parse(statuses.late.startTime) * 1000 - clock.now())).toBeLessThan(HOUR);
});

test.each([-HOUR, HOUR])('a runtime whose clock is %d µs off gets the usual back-off', (offset) => {
  const rig = new Rig().add('web');
  for (let second = 0; second < 60; second++) {
    const run = rig.running('web', 'app');
    if (run) rig.end(run, 1).finishedAt += offset;
    rig.advance(1);
  }
  // At once, then after 10 and 20 s.
  expect(rig.operations().filter((label) => label.startsWith('start-container'))).toHaveLength(4);
});

test('a node whose tape is removed begins another, which is decided again alike', async () => {
  const path = join(scratchDir(), 'node.tape');
  const { node, runtime, add, reaches } = setUp({ tape: closing(openTape(path)) });
  add('web');
  node.start();
  await reaches('web', 'Running');
  rmSync(path);
  await vi.waitFor(() => expect(existsSync(path)).toBe(true), PATIENCE);
  add('late');
  await reaches('late', 'Running');
  node.stop();
  expect(runtime.calls).toEqual(['start web/app/0', 'start late/app/0']);
  const [opening, ...steps] = batchesOf(read(path).entries());
  const events = steps.flatMap((batch) => batch.events);
  expect(recheck(events, { baseline: opening.events }).difference).toBeNull();
});

test('a pod that the engine could not read is refused, and its namesake stays', async () => {
  const { node, add, reaches, runtime } = setUp();
  add('web');
  node.start();
  await reaches('web', 'Running');
  expect(() => add('web', 'app', { restartPolicy: 'never' })).toThrow(/restartPolicy/);
  add('other');
  await reaches('other', 'Running');
  expect(runtime.calls).not.toContain('stop web/app/0');
});

/** A clock that shows which timers are still set. */
function watchedClock() {
  const [clock, timers] = [fastClock(), new Set()];
  function schedule(at, callback) {
    const cancel = clock.schedule(at, () => (timers.delete(cancel), callback()));
    timers.add(cancel);
    return () => (timers.delete(cancel), cancel());
  }
  return { now: clock.now, schedule, timers };
}

test('a node that one of its ports stops leaves no timer', async () => {
  const clock = watchedClock();
  const runtime = Object.assign(new PaperRuntime(), { pullImage: async () => node.stop() });
  const { node, add, tape } = setUp({ clock, runtime });
  add('web');
  node.start();
  await vi.waitFor(() => expect(tape.events.at(-1).type).toBe('node.stopped'), PATIENCE);
  expect(clock.timers.size).toBe(0);
});

test('no port is called once the node has stopped', async () => {
  const listRuntime = vi.fn();
  const { node } = setUp({ runtime: Object.assign(new PaperRuntime(), { listRuntime }) });
  node.start();
  node.stop();
  await new Promise(setImmediate);
  expect(listRuntime).not.toHaveBeenCalled();
});

test('a node that its logger stops during a halt does not recover', async () => {
  const clock = watchedClock();
  const { node, add, tape, error } = setUp({ clock });
  error.mockImplementation(() => node.stop());
  node.start();
  tape.isFull = true;
  add('web');
  await vi.waitFor(() => expect(error).toHaveBeenCalled(), PATIENCE);
  expect(clock.timers.size).toBe(0);
});

test.each([
  [{ tape: { recover: () => [], append: () => Promise.reject(new Error('late')) } }, 'a promise'],
  [{ extensions: [() => ({ name: 'mine', apply() {}, decide: forNode(() => {}) })] }, 'baseline'],
])('a node that could lose its history does not start (%#)', (options, cause) => {
  expect(() => setUp(options).node.start()).toThrow(cause);
});

const perPodRule = (rule) => ({ extensions: [() => ({ name: 'mine', decide: forEachPod(rule) })] });

test.each([
  [{ policies: { mayCreateSandbox: () => true } }, 'mayCreateSandbox should return satisfied'],
  [{ policies: { retryDelay: () => undefined } }, 'retryDelay should return a number'],
  [perPodRule((_pod, _turn, plan) => plan.wakeAt(undefined)), 'wakeAt needs a time'],
  [perPodRule((_pod, _turn, plan) => plan.want({ kind: 'custom', key: 1 })), 'a custom operation'],
])('a rule’s wrong answer halts the node, and is named (%#)', async (options, cause) => {
  const { node, add, error } = setUp(options);
  add('web', 'absent');
  node.start();
  await vi.waitFor(() => expect(error.mock.calls[0][1].trace).toContain(cause), PATIENCE);
});

test.each([
  [{ state: 'stopped' }, 'state'],
  [{ state: 'exited', exit: { exitCode: 0, finishedAt: 1.8e18 } }, 'a time in microseconds'],
])('a listing of the wrong shape counts as a failed one (%#)', async (change, cause) => {
  const { node, add, reaches, runtime, tape } = setUp();
  add('web');
  node.start();
  await reaches('web', 'Running');
  Object.assign(runtime.containers.get('web/app/0'), change);
  const complaint = () => tape.events.find(({ type }) => type === 'node.impaired')?.error;
  await vi.waitFor(() => expect(complaint()).toContain(cause), PATIENCE);
});
