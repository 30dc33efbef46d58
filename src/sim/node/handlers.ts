// What each request does in the world, when nothing gets in its way.
import type { ReplyOf, RequestKind, RequestOf } from '../../engine/index.js';
import { messageOf, SECOND, type Micros, type PodRef } from '../../events/index.js';
import { cancel } from '../clock.js';
import { refusePromise } from '../synchronous.js';
import { listingOf, reportExit } from '../world/listing.js';
import { refusalMessage, timeoutMessage } from '../world/probe-messages.js';
import { isAlive, Refusal, type Run, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';

/** Serves the `custom` operations of an engine's extensions. It throws to fail one, and is not async. */
export type CustomHandler = (operation: RequestOf<'custom'>) => unknown;

export interface Context<Value> {
  readonly world: World;
  readonly custom: CustomHandler | undefined;
  /** Called once, at the time when the server would answer. */
  readonly answer: (value: Value | Refusal) => void;
  /** Set by a handler that has something to undo when its caller gives up. */
  onAbort: (() => void) | null;
}

type Handler<Kind extends RequestKind> = (
  request: RequestOf<Kind>,
  context: Context<ReplyOf<Kind>>,
) => void;

type Answer<Kind extends RequestKind> = ReplyOf<Kind> | Refusal;

const atOnce =
  <Kind extends RequestKind>(
    serve: (request: RequestOf<Kind>, world: World) => Answer<Kind>,
  ): Handler<Kind> =>
  (request, { world, answer }) =>
    answer(serve(request, world));

function podOf(world: World, ref: PodRef): WorldPod {
  const pod = world.findPod(ref.uid);
  if (!pod) throw new Error(`The node made up a pod: ${JSON.stringify(ref)}`);
  return pod;
}

/** For a request that changes what one pod has on the node. */
const onPod =
  <Request extends { readonly pod: PodRef }, Value>(
    serve: (request: Request, pod: WorldPod, world: World) => Value | Refusal,
  ) =>
  (request: Request, { world, answer }: Context<Value>): void => {
    const pod = podOf(world, request.pod);
    const value = serve(request, pod, world);
    world.review(pod);
    answer(value);
  };

export const runOf = (pod: WorldPod, id: string): Run | undefined =>
  pod.runs.find((run) => run.id === id);

const fullNameOf = ({ namespace = '', name = '' }: PodRef) => `${namespace}/${name}`;
const notRunning = (id: string) => new Refusal(`container "${id}" is not running`);

const stopContainer: Handler<'stop-container'> = ({ pod, id, graceSeconds }, context) => {
  const { world, answer } = context;
  const run = runOf(podOf(world, pod), id);
  const report = () => answer(run?.exit ? reportExit(run.exit, world.clock) : null);
  if (!run || !isAlive(run)) return report();
  const kill = world.clock.after(graceSeconds * SECOND, () => world.runtime.kill(run));
  // containerd sends no SIGKILL on behalf of a caller that has gone.
  context.onAbort = () => cancel(kill);
  run.onExit.push(() => cancel(kill), report);
  world.runtime.terminate(run);
};

/** Runs a command in a container. It fails if the container ends first. */
function execute<Value>(
  run: Run,
  takes: Micros,
  { world, answer }: Context<Value>,
  result: () => Value | Refusal,
): void {
  const { clock } = world;
  const finish = () => answer(isAlive(run) ? result() : notRunning(run.id));
  if (takes < SECOND) return void clock.after(takes, finish);
  const timer = clock.after(takes, finish);
  run.onExit.push(() => {
    if (timer.at <= clock.now) return;
    cancel(timer);
    finish();
  });
}

const runHook: Handler<'run-hook'> = ({ pod, id, hook, timeoutSeconds }, context) => {
  const run = runOf(podOf(context.world, pod), id);
  if (!run || !isAlive(run)) return context.answer(notRunning(id));
  const { preStopTakes, postStartTakes, failingHook } = run.behaviour;
  const sleep = run.spec.lifecycle?.[hook]?.sleep;
  const needs = sleep ? sleep.seconds * SECOND : hook === 'preStop' ? preStopTakes : postStartTakes;
  const allowed = (timeoutSeconds ?? Infinity) * SECOND;
  execute(run, Math.min(needs, allowed), context, () => {
    if (needs > allowed) return new Refusal(`the ${hook} hook timed out`);
    return failingHook === hook ? new Refusal(`the ${hook} hook exited with 1`) : undefined;
  });
};

const probe: Handler<'probe'> = ({ pod, id, probe: kind, timeoutSeconds }, context) => {
  const { world } = context;
  const run = runOf(podOf(world, pod), id);
  if (!run || !isAlive(run)) return context.answer(notRunning(id));
  const { readyAfter, unhealthyAfter, probeTakes } = run.behaviour;
  const allowed = timeoutSeconds * SECOND;
  execute(run, Math.min(probeTakes, allowed), context, () => {
    const age = world.clock.now - (run.startedAt ?? 0);
    const isServing = age >= readyAfter && (kind !== 'readiness' || run.signalledAt === null);
    const isLate = probeTakes > allowed;
    const passed = isServing && age < unhealthyAfter && !isLate;
    if (kind !== 'readiness') run.failedProbe = passed ? null : { kind, age };
    if (passed) return { passed };
    const handler = run.spec[`${kind}Probe`];
    if (isLate) return { passed, message: timeoutMessage(handler, timeoutSeconds) };
    return { passed, message: refusalMessage(handler, isServing) };
  });
};

const createMirror: Handler<'create-mirror'> = onPod((_, pod, world) => {
  const { fullName, ref, spec, uid } = pod;
  if (world.api.pods.has(fullName)) return new Refusal(`pods "${ref.name}" already exists`);
  const mirror = world.addPod({ ...ref, kind: 'mirror', spec, mirrorOf: uid });
  world.api.create(mirror);
  return { uid: mirror.uid };
});

const custom: Handler<'custom'> = (operation, { custom: serve, answer }) => {
  if (!serve) return answer(new Refusal('the simulation was given no `custom` handler'));
  let result: unknown;
  try {
    result = serve(operation);
  } catch (error) {
    return answer(new Refusal(messageOf(error)));
  }
  refusePromise('custom', result);
  answer();
};

export const HANDLERS: { readonly [Kind in RequestKind]: Handler<Kind> } = {
  'create-cgroup': onPod(({ limits }, pod, { host }) => host.createCgroup(pod, limits)),
  'update-cgroup': onPod(({ limits }, pod, { host }) => host.updateCgroup(pod, limits)),
  'remove-cgroup': onPod((_, pod, { host }) => host.removeCgroup(pod)),
  'weigh-qos-cgroups': atOnce(() => {}),
  'list-cgroups': atOnce((_, { host }) => host.listCgroups()),

  'mount-volume': onPod(({ name }, pod, { host }) => host.mount(pod, name)),
  'unmount-volume': onPod(({ name }, pod, { host }) => host.unmount(pod, name)),
  'remove-directory': onPod((_, pod, { host }) => host.removeDirectory(pod)),
  'list-volumes': atOnce((_, { host }) => host.listDirectories()),
  'resolve-volume': atOnce(({ pod, name }, world) =>
    world.devices.resolve(podOf(world, pod), name),
  ),
  'await-attachment': atOnce(({ uniqueName }, { devices }) => devices.attach(uniqueName)),
  'stage-volume': atOnce(({ uniqueName }, { devices }) => devices.stage(uniqueName)),
  'unstage-volume': atOnce(({ uniqueName }, { devices }) => devices.unstage(uniqueName)),
  'list-devices': atOnce((_, { devices }) => devices.list()),

  'run-sandbox': onPod(({ attempt }, pod, { runtime }) => runtime.runSandbox(pod, attempt)),
  'stop-sandbox': onPod(({ id }, pod, { runtime }) => {
    const sandbox = pod.sandboxes.find((candidate) => candidate.id === id);
    if (sandbox) runtime.stopSandbox(sandbox);
  }),
  'remove-sandbox': onPod(({ id }, pod, { runtime }) => {
    const sandbox = pod.sandboxes.find((candidate) => candidate.id === id);
    if (sandbox) runtime.removeSandbox(sandbox);
  }),
  'pull-image': atOnce((request, { runtime }) => runtime.images.pull(request)),
  'remove-image': atOnce(({ imageRef }, { runtime }) => runtime.images.remove(imageRef)),
  'create-container': onPod((request, pod, { runtime }) => {
    const run = runtime.createContainer(pod, request, request.limits);
    return run instanceof Refusal ? run : { id: run.id };
  }),
  'start-container': onPod(({ id }, pod, { runtime }) => {
    const run = runOf(pod, id);
    return run ? runtime.startContainer(run) : new Refusal(`container "${id}": not found`);
  }),
  'update-container': onPod(({ id, limits }, pod, { runtime }) => {
    const run = runOf(pod, id);
    return run && isAlive(run) ? runtime.updateContainer(run, limits) : notRunning(id);
  }),
  'stop-container': stopContainer,
  'remove-container': onPod(({ id }, pod, { runtime }) => {
    const run = runOf(pod, id);
    if (run) runtime.removeContainer(run);
  }),
  'list-runtime': atOnce(({ podUid: uid }, world) =>
    uid ? listingOf([podOf(world, { uid })], world.clock) : world.runtime.list(),
  ),
  'check-runtime': atOnce((_, { faults }) =>
    faults.find('network-not-ready')
      ? { networkReady: false, message: 'cni plugin not initialized' }
      : { networkReady: true },
  ),
  'list-images': atOnce((_, { runtime }) => runtime.images.list()),

  'write-status': atOnce(({ pod, uid, status }, { api }) => {
    const version = api.writeStatus(fullNameOf(pod), status, { uid, describedUid: pod.uid ?? '' });
    return version === null ? null : { resourceVersion: String(version) };
  }),
  'delete-pod': atOnce(({ pod, graceSeconds }, { api }) =>
    api.delete(fullNameOf(pod), { by: 'node', graceSeconds, uid: pod.uid }),
  ),
  'create-mirror': createMirror,
  'report-node': atOnce(({ conditions, volumesInUse }, { api, devices }) => {
    api.nodeConditions = conditions;
    if (volumesInUse) devices.reportInUse(volumesInUse);
  }),
  'renew-lease': atOnce((_, world) => world.changed('lease-renewed', {})),

  probe,
  'run-hook': runHook,
  'read-stats': atOnce((_, { host }) => host.readStats()),
  custom,
};
