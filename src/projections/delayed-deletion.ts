// Delayed deletion: a pod leaves the API only after its containers have stopped, its network is
// released, its volumes are unmounted and its cgroup is gone (SyncTerminatingPod, SyncTerminatedPod
// and canBeDeleted in kubelet 1.34).
import type { PodKey } from '../events/index.js';
import { areContainersKnown, areVolumesUnmounted, isCgroupRemoved } from '../machines/index.js';
import { errorsOf, hasStartInFlight, hasTerminated, hasWorked } from '../machines/index.js';
import { isRunning, mayBeMounted, mayHoldNetwork } from '../machines/index.js';
import type { Container, NodeState, Pod, Volume } from '../machines/index.js';
import { containerStops } from './container-stop.js';
import { containerName, volumeName } from './names.js';
import { networkRelease } from './network-release.js';
import { perPod, type Projection, type RuleContext } from './projection.js';
import { isTerminal } from './runs.js';
import {
  intentsOfEach,
  isListed,
  lifecycleStep,
  NOTHING,
  withSteps,
  orRecordedHold,
  recordHold,
} from './steps.js';
import type { Intent, LifecycleStep, Steps } from './steps.js';
import { allOf, blocked, failing, isSatisfied, satisfied, unknown } from './verdict.js';
import type { Verdict } from './verdict.js';

const stillRuns = (run: Container): Verdict =>
  failing('container-stop-failing', `${containerName(run)} will not stop`, run.stopFailures) ??
  blocked('container-running', `${containerName(run)} is still running`, [run.entered]);

function containersStopped(pod: Pod): Verdict {
  if (hasTerminated(pod)) return satisfied;
  const running = pod.containers.filter(isRunning);
  if (running.length > 0) return allOf(running.map(stillRuns));
  if (hasStartInFlight(pod)) return blocked('start-in-flight', 'a start has not answered yet');
  return areContainersKnown(pod)
    ? blocked('not-stopping', 'nothing has told the pod to stop')
    : unknown('runtime-not-listed', 'nothing shows whether its containers have stopped');
}

const stillMounted = (volume: Volume): Verdict =>
  failing('unmount-failing', `${volumeName(volume)} cannot be unmounted`, volume.unmountFailures) ??
  blocked('volume-mounted', `${volumeName(volume)} is still mounted`, [volume.entered]);

function volumesUnmounted(pod: Pod): Verdict {
  if (areVolumesUnmounted(pod)) return satisfied;
  const mounted = pod.volumes.filter(mayBeMounted);
  if (mounted.length > 0) return allOf(mounted.map(stillMounted));
  const failures = pod.directoryCleaned ? null : pod.errors['pod.directory-clean-failed'];
  return (
    failing('directory-left', 'its directory cannot be cleaned up', failures) ??
    unknown('volumes-not-listed', 'nothing shows whether it has volumes left')
  );
}

function cgroupRemoved(pod: Pod): Verdict {
  if (isCgroupRemoved(pod)) return satisfied;
  if (!pod.cgroup) return unknown('cgroup-not-logged', 'nothing shows that its cgroup was removed');
  const failures = pod.errors['pod.cgroup-remove-failed'];
  return (
    failing('cgroup-present', 'its cgroup cannot be removed', failures) ??
    blocked('cgroup-present', 'its cgroup still exists', [pod.cgroup])
  );
}

const hasReleasedAll = (pod: Pod, node: NodeState): Verdict =>
  allOf([
    containersStopped(pod),
    networkRelease(pod, node),
    volumesUnmounted(pod),
    cgroupRemoved(pod),
  ]);

/** May the node remove this pod's API object? */
export function mayDeletePod(pod: Pod, node: NodeState): Verdict {
  if (pod.deletion === null) return blocked('not-requested', 'nobody has asked for its deletion');
  // A mirror pod has nothing on the node: what runs belongs to its static pod.
  return pod.mirrorOf === null ? hasReleasedAll(pod, node) : satisfied;
}

/** Each thing is released only once everything before it has been. */
function releaseSteps(pod: Pod, context: RuleContext): LifecycleStep[] {
  const { ref } = pod;
  const isNetworkDue = hasTerminated(pod) && isListed(pod);
  const sandboxes = isNetworkDue ? pod.sandboxes.filter(mayHoldNetwork) : NOTHING;
  const areVolumesDue = isNetworkDue && sandboxes.length === 0;
  const volumes = areVolumesDue ? pod.volumes.filter(mayBeMounted) : NOTHING;
  const isCgroupDue = areVolumesDue && volumes.length === 0;

  const stops = intentsOfEach(sandboxes, ({ id }) =>
    id ? [{ kind: 'stop-sandbox', pod: ref, id, by: 'sync' }] : [],
  );
  const unmounts = intentsOfEach(volumes, ({ name, resolution }) =>
    name === null
      ? []
      : [{ kind: 'unmount-volume', pod: ref, name, uniqueName: resolution?.device?.uniqueName }],
  );
  return [
    lifecycleStep('stop-containers', () => containersStopped(pod), containerStops(pod, context)),
    lifecycleStep('release-network', () => networkRelease(pod, context.node), stops),
    lifecycleStep('unmount-volumes', () => volumesUnmounted(pod), unmounts),
    lifecycleStep('remove-cgroup', () => cgroupRemoved(pod), isCgroupDue ? finish(pod) : NOTHING),
  ];
}

function finish(pod: Pod): readonly Intent[] {
  if (pod.cgroup) return [{ kind: 'remove-cgroup', pod: pod.ref }];
  return pod.finish ? NOTHING : [{ type: 'pod.finished', pod: pod.ref }];
}

/** Controllers learn how a pod ended from its last status. The pod status projection writes it. */
function finalStatusPublished(pod: Pod): Verdict {
  if (isTerminal(pod.reportedStatus?.phase) || pod.removal) return satisfied;
  const failures = errorsOf(pod.live, 'write-status');
  return (
    failing('status-write-failing', 'its final status cannot be written', failures) ??
    blocked('status-not-final', 'its final status has not been written')
  );
}

function objectDeleted(pod: Pod, permission: Verdict): Verdict {
  if (pod.removal) return satisfied;
  const allowed = orRecordedHold(pod, 'delete-pod', permission);
  if (allowed.answer === 'blocked') return allowed;
  const failures = errorsOf(pod.live, 'delete-pod');
  return (
    failing('delete-failing', 'its object cannot be deleted', failures) ??
    (pod.finalizers.length > 0
      ? blocked('finalizers', `it waits for the finalizer ${pod.finalizers.join(' and ')}`)
      : blocked('not-deleted', 'the node has not deleted its object yet'))
  );
}

/** The one place where a pod's deletion is allowed. Mirror pods have their own projection. */
function nextDeletion(pod: Pod, permission: Verdict, node: NodeState): readonly Intent[] {
  if (pod.source !== 'api' || pod.removal || !hasTerminated(pod) || !isListed(pod)) return NOTHING;
  if (!isSatisfied(finalStatusPublished(pod))) return NOTHING;
  // A finalizer keeps the object, and asking again would not change that.
  if (hasWorked(pod.live, { kind: 'delete-pod' })) return NOTHING;
  if (isSatisfied(permission)) return [{ kind: 'delete-pod', pod: pod.ref, graceSeconds: 0 }];
  return isSatisfied(mayDeletePod(pod, node)) ? recordHold(pod, 'delete-pod', permission) : NOTHING;
}

/** The steps from being told to stop to being gone, and whether the pod may go. */
export function teardownOf(pod: Pod, context: RuleContext): Verdict & Steps {
  const { node, policies } = context;
  if (pod.mirrorOf !== null) return withSteps(mayDeletePod(pod, node), NOTHING);
  const steps = releaseSteps(pod, context);
  if (!pod.deletion) return withSteps(hasReleasedAll(pod, node), steps);

  const permission = policies.mayDeletePod(pod, node);
  // A kubelet's log does not show its writes.
  if (pod.isLive) steps.push(lifecycleStep('publish-status', () => finalStatusPublished(pod)));
  const next = nextDeletion(pod, permission, node);
  steps.push(lifecycleStep('delete-object', () => objectDeleted(pod, permission), next));
  return withSteps(permission, steps);
}

/** For each pod that was told to go and has not gone: whether it may, and its steps. */
export const delayedDeletion: Projection<ReadonlyMap<PodKey, Verdict & Steps>> = perPod(
  (pod, frame) => {
    if (!pod.stop) return undefined;
    const teardown = teardownOf(pod, frame);
    const awaitsDeletion = pod.deletion !== null && pod.removal === null;
    const isReleasing = pod.mirrorOf === null && !(pod.finish && isSatisfied(teardown));
    return awaitsDeletion || isReleasing ? teardown : undefined;
  },
);
