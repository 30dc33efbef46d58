// Gives an admitted pod its volumes, its cgroup, a sandbox and its containers (SyncPod in kubelet
// 1.34). Steps run in order, so in evidence an attempt at one proves those before it.
import type { PodKey, PodSpec } from '../events/index.js';
import { errorsOf, isDoneSinceStart, isRunning } from '../machines/index.js';
import type { NodeState, Pod } from '../machines/index.js';
import { containerStarts } from './container-start.js';
import { containersStarted, imagesPulled, wasAttempted } from './container-verdicts.js';
import { isImpaired } from './node-conditions.js';
import { hasShutdownReached } from './node-shutdown.js';
import { perPod, type Projection, type RuleContext } from './projection.js';
import { isCgroupUncertain } from './resize.js';
import { currentSandbox } from './runs.js';
import { mayCreateSandbox, mayReleaseNetwork } from './sandbox-gc.js';
import { podCgroupLimits, qosClassOf } from './spec/resources.js';
import {
  intentsOfEach,
  isListed,
  lifecycleStep,
  NOTHING,
  orRecordedHold,
  recordHold,
} from './steps.js';
import type { Intent, Steps } from './steps.js';
import { allOf, blocked, failing, isSatisfied, satisfied, unknown } from './verdict.js';
import type { Verdict } from './verdict.js';
import { awaitedVolumes, nextMounts, volumeMounted } from './volume-mounts.js';

const hasSandboxStarted = (pod: Pod): boolean =>
  pod.start !== null ||
  pod.sandboxes.some(({ start }) => start !== null) ||
  pod.containers.some(wasAttempted);

const awaitedBy = (pod: Pod): string | undefined => pod.errors['pod.start-deferred']?.last.until;

/** The engine's admission controller decides this one, since it depends on the other pods. */
function admitted(pod: Pod): Verdict {
  const { admission, disruption } = pod;
  if (disruption?.type === 'pod.rejected') {
    const detail = `it was rejected: ${disruption.reason ?? 'no reason given'}`;
    return blocked('rejected', detail, [disruption]);
  }
  const hasMovedOn = pod.volumes.length + pod.sandboxes.length > 0 || hasSandboxStarted(pod);
  if (admission || hasMovedOn) return satisfied;
  if (awaitedBy(pod) === 'predecessor') {
    return blocked('deferred', 'it waits for its predecessor to stop');
  }
  if (pod.containers.length > 0 || awaitedBy(pod)) return satisfied;
  const unscheduled = pod.binding ? null : pod.errors['pod.scheduling-failed'];
  return (
    failing('unschedulable', 'it has no node', unscheduled) ??
    unknown('admission-not-logged', 'nothing shows that it was admitted')
  );
}

function volumesMounted(pod: Pod): Verdict {
  const hasMovedOn = pod.sandboxes.length > 0 || hasSandboxStarted(pod);
  if (pod.volumes.length === 0 && !hasMovedOn && !pod.isLive) {
    return unknown('volumes-not-logged', 'nothing shows its volumes yet');
  }
  const awaited = pod.volumes.filter(({ mountFailures }) => mountFailures || !hasMovedOn);
  return allOf(awaited.map((volume) => volumeMounted(volume, pod)));
}

function sandboxCreated(pod: Pod, { node, policies }: RuleContext): Verdict {
  const cgroup = failing(
    'cgroup-failing',
    'its cgroup cannot be created',
    errorsOf(pod.live, 'create-cgroup'),
  );
  if (cgroup) return cgroup;
  if (pod.sandboxes.some(isRunning)) return satisfied;
  const next = pod.sandboxes.findLast(({ position }) => position.state === 'pending');
  const creation = failing('create-failing', 'its sandbox cannot be created', next?.createFailures);
  if (creation) return creation;
  const allowed = orRecordedHold(pod, 'run-sandbox', policies.mayCreateSandbox(pod, node));
  if (allowed.answer === 'blocked' && (pod.isLive || pod.sandboxes.length > 0)) return allowed;
  if (awaitedBy(pod) === 'network' && (pod.isLive || !hasSandboxStarted(pod))) {
    return blocked('deferred', 'it waits for the node’s network');
  }
  if (pod.isLive || pod.sandboxes.length > 0)
    return blocked('no-sandbox', 'it has no ready sandbox');
  return hasSandboxStarted(pod)
    ? satisfied
    : unknown('sandbox-not-logged', 'nothing shows its sandbox yet');
}

/** While an update of it is failing, creating it again could undo limits that runs rely on. */
const hasCgroup = (pod: Pod, node: NodeState): boolean =>
  !node.live.config?.cgroupsPerQos ||
  (pod.cgroup !== null &&
    (isDoneSinceStart(pod, { kind: 'create-cgroup' }, node) || isCgroupUncertain(pod)));

/** A sandbox that runs outside the pod's cgroup has to go before the cgroup is made. */
function nextCgroup(pod: Pod, spec: PodSpec, node: NodeState): readonly Intent[] {
  if (hasCgroup(pod, node) || (!pod.cgroup && pod.sandboxes.some(isRunning))) return NOTHING;
  // A resize in progress changes the limits itself, in step with the containers'.
  const limits = pod.live.resize?.cgroup ?? podCgroupLimits(spec);
  return [{ kind: 'create-cgroup', pod: pod.ref, qosClass: qosClassOf(spec), limits }];
}

/** Dead sandboxes are the collector's. These are alive, and unfit. */
const stopUnfitSandboxes = (pod: Pod): readonly Intent[] =>
  intentsOfEach(pod.sandboxes, (sandbox) => {
    const { id } = sandbox;
    const mayStop = id && isRunning(sandbox) && isSatisfied(mayReleaseNetwork(sandbox, pod));
    return mayStop ? [{ kind: 'stop-sandbox', pod: pod.ref, id, by: 'sync' }] : NOTHING;
  });

/** Says once for each outage that the pod waits for the network. */
function deferStart(pod: Pod, node: NodeState): readonly Intent[] {
  const reports = node.impairments.network.at(-1)?.reports;
  const deferral = pod.errors['pod.start-deferred']?.last;
  if (deferral?.until === 'network' && deferral.at >= (reports?.first.at ?? 0)) return NOTHING;
  const error = `network is not ready: ${reports?.last.error ?? 'the runtime says so'}`;
  return [{ type: 'pod.start-deferred', pod: pod.ref, until: 'network', error }];
}

function runSandbox(pod: Pod, spec: PodSpec, { node, policies }: RuleContext): readonly Intent[] {
  const permission = policies.mayCreateSandbox(pod, node);
  if (!isSatisfied(permission)) {
    const isEmbedders = isSatisfied(mayCreateSandbox(pod, node));
    return isEmbedders ? recordHold(pod, 'run-sandbox', permission) : NOTHING;
  }
  const taken = pod.sandboxes.map(({ id, attempt }) => (id === null ? -1 : (attempt ?? 0)));
  const attempt = Math.max(-1, ...taken) + 1;
  return [{ kind: 'run-sandbox', pod: pod.ref, attempt, qosClass: qosClassOf(spec) }];
}

function nextSandbox(
  pod: Pod,
  spec: PodSpec,
  hasVolumes: boolean,
  context: RuleContext,
): readonly Intent[] {
  const { node } = context;
  const cgroup = nextCgroup(pod, spec, node);
  if (currentSandbox(pod, node)) return cgroup;
  const before = [...cgroup, ...stopUnfitSandboxes(pod)];
  if (!spec.hostNetwork && isImpaired(node, 'network'))
    return [...before, ...deferStart(pod, node)];
  return hasVolumes && hasCgroup(pod, node)
    ? [...before, ...runSandbox(pod, spec, context)]
    : before;
}

/** Should the node be running this pod, and can it tell what of it runs? */
export const shouldRun = (pod: Pod, node: NodeState): boolean =>
  pod.admission !== null &&
  pod.stop === null &&
  !hasShutdownReached(pod, node) &&
  isListed(pod) &&
  !isImpaired(node, 'runtime') &&
  !isImpaired(node, 'pleg');

const isPull = (intent: Intent): boolean => 'kind' in intent && intent.kind === 'pull-image';

/** The steps from a pod's arrival to its running, in the kubelet's order. */
export function startUpOf(pod: Pod, context: RuleContext): Steps {
  const spec = shouldRun(pod, context.node) ? pod.spec : null;
  const awaited = spec ? awaitedVolumes(pod, spec, context.node) : NOTHING;
  const mounts = spec ? nextMounts(pod, spec, awaited, context) : NOTHING;
  const sandbox = spec ? nextSandbox(pod, spec, awaited.length === 0, context) : NOTHING;
  const starts = spec ? containerStarts(pod, spec, context) : NOTHING;
  const steps = [
    lifecycleStep('admit', () => admitted(pod)),
    lifecycleStep('mount-volumes', () => volumesMounted(pod), mounts),
    lifecycleStep('create-sandbox', () => sandboxCreated(pod, context), sandbox),
    lifecycleStep('pull-image', () => imagesPulled(pod), starts.filter(isPull)),
    lifecycleStep(
      'start-container',
      () => containersStarted(pod),
      starts.filter((each) => !isPull(each)),
    ),
  ];
  return { steps };
}

/** For each pod that should be running, the steps that get it there and keep it there. */
export const podStartUp: Projection<ReadonlyMap<PodKey, Steps>> = perPod((pod, frame) =>
  pod.stop === null && pod.mirrorOf === null ? startUpOf(pod, frame) : undefined,
);
