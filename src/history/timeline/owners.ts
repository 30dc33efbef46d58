// Decides which pod each observation is filed under. What belongs to none is left with no `pod`.
import { MILLISECOND, podKey, SECOND } from '../../events/index.js';
import type { FactType, Micros, PodRef } from '../../events/index.js';
import { detailsOf, type PodObservation } from './observations.js';

const isSoonAfter = (earlier: PodObservation, later: PodObservation, within: Micros): boolean =>
  earlier.event.origin?.program === later.event.origin?.program && later.at - earlier.at < within;

/** containerd returns from a failed creation as soon as it has tried to undo it. */
const ROLLBACK_TO_RETURN = SECOND / 4;

/** A failed rollback gives only the sandbox's id, and the failed creation after it only the pod. */
function linkRollback(rollback: PodObservation, next: PodObservation): void {
  const { object } = rollback;
  const isItsCreation =
    next.type === 'sandbox.create-failed' &&
    next.id === undefined &&
    isSoonAfter(rollback, next, ROLLBACK_TO_RETURN);
  if (object && isItsCreation) object.pod ??= next.pod;
}

/** A kubelet's layers pass an error up, each logging it, within this time. */
const PASSED_UP = 5 * MILLISECOND;

const isJustAfter = (earlier: PodObservation, later: PodObservation): boolean =>
  earlier.type === later.type && isSoonAfter(earlier, later, PASSED_UP);

const PASSED_UP_TYPES: readonly FactType[] = ['sandbox.stop-failed', 'container.start-failed'];

/**
 * Such a failure is logged with its object's id, and then with its pod. Where two fail together, as
 * in a timeout, their lines may be in any order, and nothing is assumed.
 */
function linkEcho(
  before: PodObservation | undefined,
  failure: PodObservation,
  next: PodObservation,
): void {
  const isCrowded =
    before?.id !== undefined && before.id !== failure.id && isJustAfter(before, failure);
  const isItsEcho = next.id === undefined && isJustAfter(failure, next);
  if (failure.object && isItsEcho && !isCrowded) failure.object.pod ??= next.pod;
}

const DISRUPTIONS: readonly FactType[] = ['pod.rejected', 'pod.evicted', 'pod.preempted'];

class Attribution {
  private readonly volumeUsers = new Map<string, PodRef>();

  constructor(
    observations: readonly PodObservation[],
    private readonly attributedFailures: Set<FactType>,
  ) {
    let before: PodObservation | undefined;
    let previous: PodObservation | undefined;
    for (const observation of observations.filter(({ traits }) => traits.isFailure)) {
      if (observation.pod) this.attributedFailures.add(observation.type);
      if (previous?.type === 'sandbox.rollback-failed') linkRollback(previous, observation);
      if (previous && PASSED_UP_TYPES.includes(previous.type))
        linkEcho(before, previous, observation);
      [before, previous] = [previous, observation];
    }
  }

  podOf(observation: PodObservation): PodRef | undefined {
    const { pod: named, object, isFromApi } = observation;
    if (observation.traits.family === 'container' && object?.kind === 'sandbox') return undefined;
    // An id is surer than a name, which an old pod shares with its successor.
    const isNameSure = observation.given.uid !== undefined && !isFromApi;
    const pod = (isNameSure ? named : object?.pod) ?? named ?? this.standIn(observation);
    if (!pod || (named && isFromApi && podKey(named) !== podKey(pod))) return undefined;
    const uniqueName = observation.traits.family === 'volume' && detailsOf(observation).uniqueName;
    if (uniqueName) this.volumeUsers.set(uniqueName, pod);
    return pod;
  }

  /** A failure matters even when nothing says whose it is. Routine lines without a pod do not. */
  private standIn(observation: PodObservation): PodRef | undefined {
    const { type, object, traits, given } = observation;
    const details = detailsOf(observation);
    // A pasted table of Events is all about one pod, though it never says which.
    const described = given.alias === undefined ? undefined : given;
    if (object) return object.hasFailed ? (described ?? { alias: `id ${object.id}` }) : undefined;
    const user = this.volumeUsers.get(details.uniqueName ?? '');
    if (user) return user;

    // Lower layers report a failure without its pod just before the kubelet reports it with one.
    if (this.attributedFailures.has(type)) return undefined;
    if (described) return described;
    if (!traits.isFailure && !DISRUPTIONS.includes(type)) return undefined;
    return { alias: `${type} ${details.image ?? details.uniqueName ?? ''}` };
  }
}

export function attribute(
  observations: readonly PodObservation[],
  attributedFailures: Set<FactType>,
): void {
  const attribution = new Attribution(observations, attributedFailures);
  observations.forEach((observation) => (observation.pod = attribution.podOf(observation)));
}
