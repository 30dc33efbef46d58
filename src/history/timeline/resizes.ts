// A resize that finds no room is logged in the same words as a pod that is refused, but its pod runs
// on. A kubelet decides on a pod once, as it arrives, so a later refusal can only be a resize's.
import { SECOND, type PodRef } from '../../events/index.js';
import { TimelineObservation } from './observations.js';
import { listIn } from './pod-event.js';

/** One decision may take several lines. A resize is tried again after half a minute or more. */
const DECISION_MAX = 10 * SECOND;

const isFromKubelet = ({ event }: TimelineObservation): boolean =>
  event.origin?.program === 'kubelet';

const isLackOfRoom = ({ type, event }: TimelineObservation): boolean =>
  type === 'pod.rejected' && 'reason' in event && /^OutOf(?:cpu|memory)$/.test(event.reason ?? '');

/** The loop that admits pods takes an update only once it has decided on the pod. */
const showsAdmitted = ({ type, event }: TimelineObservation): boolean =>
  type === 'pod.updated' ||
  type === 'task.started' ||
  type === 'sandbox.started' ||
  type === 'container.started' ||
  (event.type === 'pod.status-reported' && event.phase === 'Running');

function refusalsOfResizes(observations: readonly TimelineObservation[]): Set<TimelineObservation> {
  const found = new Set<TimelineObservation>();
  const refused = new Set(observations.filter(isLackOfRoom).map(({ pod }) => pod));
  if (refused.size === 0) return found;
  const admitted = new Set<PodRef>();
  const refusals = new Map<PodRef, TimelineObservation[]>();
  for (const observation of observations) {
    const { type, pod, at } = observation;
    // A kubelet that starts decides on every pod anew, running or not.
    if (type === 'node.started') {
      admitted.clear();
      refusals.clear();
    }
    if (!pod || !refused.has(pod)) continue;
    if (type === 'pod.resize-failed') admitted.add(pod);
    else if (!isFromKubelet(observation)) continue;
    else if (type === 'pod.added') {
      admitted.delete(pod);
      refusals.delete(pod);
    } else if (isLackOfRoom(observation)) {
      const lines = listIn(refusals, pod);
      lines.push(observation);
      if (at - (lines[0] ?? observation).at > DECISION_MAX) admitted.add(pod);
    } else if (showsAdmitted(observation) && !refusals.has(pod)) {
      admitted.add(pod);
    }
    if (admitted.has(pod)) for (const line of refusals.get(pod)?.splice(0) ?? []) found.add(line);
  }
  return found;
}

function asDeferredResize(refusal: TimelineObservation): TimelineObservation {
  if (refusal.event.type !== 'pod.rejected') return refusal;
  const { message: error, ...rest } = refusal.event;
  const resize = new TimelineObservation({
    ...rest,
    type: 'pod.resize-failed',
    reason: 'Deferred',
    error,
  });
  resize.pod = refusal.pod;
  return resize;
}

/** Takes the node's mentions in order, and gives them with such refusals as what they are. */
export function withDeferredResizes(
  observations: readonly TimelineObservation[],
): readonly TimelineObservation[] {
  const refusals = refusalsOfResizes(observations);
  if (refusals.size === 0) return observations;
  return observations.map((each) => (refusals.has(each) ? asDeferredResize(each) : each));
}
