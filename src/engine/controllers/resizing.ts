// Decides whether the node has room for a pod's new size (the allocation manager in kubelet 1.34).
import type { PendingResize, PodSpec } from '../../events/index.js';
import { isStatic, type Pod } from '../../machines/index.js';
import { shouldRun } from '../../projections/pod-start-up.js';
import { nextResize } from '../../projections/resize.js';
import { podCgroupLimits, qosClassOf } from '../../projections/spec/resources.js';
import { sizesOf, withSizes } from '../../projections/spec/sizes.js';
import { isListed, NOTHING } from '../../projections/steps.js';
import { byCreation } from '../admission/active-pods.js';
import { admissionFailuresOf, requestOf } from '../admission/fit.js';
import { nodeController, podController, type Controller, type Turn } from './turn.js';

interface Candidate {
  readonly pod: Pod;
  readonly pending: PendingResize;
  readonly allocated: PodSpec;
  readonly desired: PodSpec;
}

type Refusal = Required<Pick<PendingResize, 'reason' | 'error'>>;

const RESOURCES = ['memory', 'cpu'];

function whyInfeasible({ pod, desired }: Candidate, { config }: Turn): string | undefined {
  if (!config.resizesInPlace) return 'In-place pod resize is not supported on this node';
  if (isStatic(pod)) return 'In-place resize of static-pods is not supported';
  for (const resource of RESOURCES) {
    const [requested, capacity] = [requestOf(desired, resource), config.allocatable[resource] ?? 0];
    if (requested <= capacity) continue;
    return `Node didn't have enough capacity: ${resource}, requested: ${requested}, capacity: ${capacity}`;
  }
  return undefined;
}

function refusalOf(candidate: Candidate, turn: Turn): Refusal | undefined {
  const { pod, desired } = candidate;
  const error = whyInfeasible(candidate, turn);
  if (error) return { reason: 'Infeasible', error };
  const failures = admissionFailuresOf(pod, desired, { ...turn, without: [pod] });
  const shortage = failures.find(({ shortfall }) => shortfall);
  return shortage && { reason: 'Deferred', error: shortage.message };
}

const grows = ({ allocated, desired }: Candidate): boolean =>
  RESOURCES.some((resource) => requestOf(desired, resource) > requestOf(allocated, resource));
const isGuaranteed = ({ desired }: Candidate): boolean => qosClassOf(desired) === 'Guaranteed';

/** sortPendingResizes. Those that ask for no more go first, since they may make room. */
const byPrecedence = (a: Candidate, b: Candidate): number =>
  Number(grows(a)) - Number(grows(b)) ||
  (b.desired.priority ?? 0) - (a.desired.priority ?? 0) ||
  Number(isGuaranteed(b)) - Number(isGuaranteed(a)) ||
  a.pending.since - b.pending.since ||
  byCreation(a.pod, b.pod);

function candidateOf(pod: Pod): Candidate[] {
  const { spec: allocated, live } = pod;
  const pending = live.pendingResize;
  if (!pending || !allocated || !isListed(pod)) return [];
  return [{ pod, pending, allocated, desired: withSizes(allocated, pending.sizes) }];
}

/** One decision in a turn, so that the next finds the room taken. */
export const resizeAdmission: Controller = nodeController((turn) => {
  const { resizing } = turn.activePods;
  if (resizing.size === 0) return NOTHING;
  for (const candidate of [...resizing].flatMap(candidateOf).sort(byPrecedence)) {
    const { pod, pending, allocated, desired } = candidate;
    const refusal = refusalOf(candidate, turn);
    if (!refusal) {
      const { sizes = sizesOf(allocated), cgroup = podCgroupLimits(allocated) } =
        pod.live.resize ?? {};
      return [{ type: 'resize.allocated', pod: pod.ref, spec: desired, from: { sizes, cgroup } }];
    }
    if (refusal.reason !== pending.reason) {
      return [{ type: 'pod.resize-failed', pod: pod.ref, ...refusal }];
    }
  }
  return NOTHING;
});

export const resizeActuation: Controller = podController((pod, { node }) =>
  pod.live.resize && pod.spec && shouldRun(pod, node) ? nextResize(pod, pod.spec, node) : NOTHING,
);
