// Brings a pod's containers and cgroup to the size that is allocated (doPodResizeAction in kubelet
// 1.34). Limits fall before the pod's cgroup shrinks and rise after it grows, so they fit inside it.
import { limitsKey } from '../events/index.js';
import type { CgroupLimits, PodSpec, ResourceRequirements, Work } from '../events/index.js';
import { isInFlight, isRunning, lastAttempt, type NodeState, type Pod } from '../machines/index.js';
import { currentSandbox, isDead, latestRun } from './runs.js';
import { isLasting, membersOf, type Member } from './spec/containers.js';
import { containerCgroupLimits, podCgroupLimits, qosClassOf } from './spec/resources.js';
import { isSameSize, loweredSize, resizedResources, sizeNamed } from './spec/sizes.js';
import { NOTHING, type Intent } from './steps.js';

/** What the container's latest run has been given. */
export const actuatedSize = ({ live }: Pod, { name, spec }: Member): ResourceRequirements =>
  (live.resize && sizeNamed(live.resize.sizes, name)) ?? spec.resources ?? {};

export function restartsToResize(pod: Pod, member: Member): boolean {
  if (!pod.live.resize) return false;
  const { resources, resizePolicy = [] } = member.spec;
  return resizedResources(actuatedSize(pod, member), resources).some((resource) =>
    resizePolicy.some(
      (policy) => policy.resourceName === resource && policy.restartPolicy === 'RestartContainer',
    ),
  );
}

/** An update that failed may have been applied, in part or late, so it must be written over. */
const isUncertain = ({ live }: Pod, work: Work): boolean =>
  Boolean(lastAttempt(live, work)?.failures);

export const isCgroupUncertain = (pod: Pod): boolean => isUncertain(pod, { kind: 'update-cgroup' });

function isCgroupOutdated(pod: Pod, spec: PodSpec, { live }: NodeState): boolean {
  const { resize } = pod.live;
  if (!resize || !live.config?.cgroupsPerQos) return false;
  const differs = limitsKey(resize.cgroup) !== limitsKey(podCgroupLimits(spec));
  // An update that is under way may be for a size that has been withdrawn since.
  return differs || isCgroupUncertain(pod) || isInFlight(pod.live, 'update-cgroup');
}

const isTighter = (next: CgroupLimits, current: CgroupLimits): boolean =>
  (['cpuQuotaMicros', 'memoryBytes'] as const).some(
    (limit) => (next[limit] ?? Infinity) < (current[limit] ?? Infinity),
  );

/**
 * A new run has the new size, so it waits for the cgroup. If the resize is failing, it waits only for
 * an update that may yet land.
 */
export const awaitsResizedCgroup = (pod: Pod, spec: PodSpec, node: NodeState): boolean =>
  isCgroupOutdated(pod, spec, node) &&
  (pod.live.resize?.error === undefined || isInFlight(pod.live, 'update-cgroup'));

/** What gives the container that size: an update, a wait (no intents), or null if it needs nothing. */
function nextUpdate(
  pod: Pod,
  spec: PodSpec,
  member: Member,
  resources: ResourceRequirements,
  node: NodeState,
): readonly Intent[] | null {
  const { name } = member;
  const run = latestRun(pod, name);
  const isDone = isSameSize(actuatedSize(pod, member), resources);
  if (!run?.id || !isRunning(run)) {
    const isLaunching =
      (run && !isDead(run) && run.sandboxId === currentSandbox(pod, node)?.id) ||
      pod.live.inFlight.some(
        ({ operation }) => operation.kind === 'create-container' && operation.name === name,
      );
    return isLaunching && !isDone ? NOTHING : null;
  }
  const work = { kind: 'update-container', id: run.id } as const;
  if (isDone && !isUncertain(pod, work)) return null;
  if (run.stopRequest || restartsToResize(pod, member)) return NOTHING;
  const limits = containerCgroupLimits(spec, { name, resources });
  return [{ ...work, pod: pod.ref, name, resources, limits }];
}

/** The next step of the resize in progress. The cgroup and the containers share one lane. */
export function nextResize(pod: Pod, spec: PodSpec, node: NodeState): readonly Intent[] {
  const { live } = pod;
  if (!live.resize || isInFlight(live, 'update-container') || isInFlight(live, 'update-cgroup')) {
    return NOTHING;
  }
  const updatesOf = (members: readonly Member[], sizeOf: (one: Member) => ResourceRequirements) =>
    members
      .map((member) => nextUpdate(pod, spec, member, sizeOf(member), node))
      .filter((intents) => intents !== null);
  const lowered = (one: Member) => loweredSize(actuatedSize(pod, one), one.spec.resources);
  const allocated = (one: Member) => one.spec.resources ?? {};
  const members = membersOf(spec).filter(isLasting);
  const uncertain = members.filter(({ name }) => {
    const id = latestRun(pod, name)?.id;
    return id && isUncertain(pod, { kind: 'update-container', id });
  });
  // Writing over an uncertain limit may raise it, so the others make room first.
  const certain = members.filter((one) => !uncertain.includes(one));
  const firstOf = (...stages: (readonly Intent[])[][]) =>
    stages.find((stage) => stage.length > 0)?.flat();

  if (isCgroupOutdated(pod, spec, node)) {
    const limits = podCgroupLimits(spec);
    const mayShrink = isCgroupUncertain(pod) || isTighter(limits, live.resize.cgroup);
    const lowering =
      mayShrink && firstOf(updatesOf(certain, lowered), updatesOf(uncertain, lowered));
    if (lowering || !pod.cgroup) return lowering || NOTHING;
    return [{ kind: 'update-cgroup', pod: pod.ref, qosClass: qosClassOf(spec), limits }];
  }
  // The pod's total may stay as it is while one container gives way to another.
  const falling = uncertain.filter((one) => !isSameSize(lowered(one), actuatedSize(pod, one)));
  return (
    firstOf(
      updatesOf(certain, lowered),
      updatesOf(falling, lowered),
      updatesOf(uncertain, allocated),
      updatesOf(members, allocated),
    ) ?? [{ type: 'pod.resized', pod: pod.ref }]
  );
}
