// Writes what was worked out into the events: their pods, whole ids, and what a task was.
import { sandboxId } from '../../events/index.js';
import type { EventOf, NodeEvent, Origin, PodRef } from '../../events/index.js';
import { Duplicates } from './duplicates.js';
import {
  detailsOf,
  namesPod,
  type TimelineObservation,
  type PodObservation,
} from './observations.js';
import { Mirrors } from './mirrors.js';
import type { PodEvent } from './pod-event.js';
import { fullName, type PodIdentities } from './pod-names.js';
import type { RuntimeIds } from './runtime-ids.js';
import { impliedRemovals } from './successors.js';
import { asItsKind } from './tasks.js';

/** With the pod, the whole id and the container's name in place of what the line gave. */
function completed(observation: PodObservation, pod: PodRef): PodEvent {
  const { event, object, traits, given } = observation;
  const copy = { ...event };
  const fields: { pod: PodRef; id?: string; name?: string; origin?: Origin } = copy;
  fields.pod = pod;
  if (traits.isFailure && event.origin && !given.uid && !given.name) {
    fields.origin = { ...event.origin, anonymous: true };
  }
  if (!object) return copy;
  fields.id = object.id;
  if (traits.family === 'container') fields.name = detailsOf(observation).name ?? object.name;
  return copy;
}

function isWhole(observation: PodObservation): boolean {
  const { id, object, traits } = observation;
  if (!object) return true;
  const lacksName =
    traits.family === 'container' && object.name && detailsOf(observation).name === undefined;
  return id === object.id && !lacksName;
}

/** A status that lists another pod's containers was written for that pod. */
function misdirection(
  { containerIds, at, origin }: EventOf<'pod.status-reported'>,
  pod: PodRef,
  ids: RuntimeIds,
): NodeEvent[] {
  const writtenFor = containerIds
    ?.map((id) => ids.find(id)?.pod?.uid)
    .find((uid) => uid !== undefined && pod.uid !== undefined && uid !== pod.uid);
  return writtenFor ? [{ type: 'pod.status-misdirected', at, origin, pod, writtenFor }] : [];
}

function withLeaseHolder(event: EventOf<'lease.listed'>, ids: RuntimeIds): NodeEvent {
  const sandbox = event.sandboxId && ids.find(event.sandboxId);
  return sandbox ? { ...event, sandboxId: sandboxId(sandbox.id), pod: sandbox.pod } : event;
}

export function filedEvents(
  observations: readonly TimelineObservation[],
  pods: PodIdentities,
  ids: RuntimeIds,
): NodeEvent[] {
  const mirrors = new Mirrors(observations, pods);
  const duplicates = new Duplicates();
  const introduced = new Set<PodRef>();
  const filed: NodeEvent[] = [];

  const removals = impliedRemovals(observations);

  const file = (observation: PodObservation, pod: PodRef): void => {
    const removal = observation.isFromApi ? removals.get(observation) : undefined;
    if (removal) filed.push(removal);
    // The fold names a pod after its first event. Later ones need only lead to it.
    const leadsThere = observation.given.uid === pod.uid && pod.uid && introduced.has(pod);
    if (!leadsThere) introduced.add(pod);
    if (!mirrors.isOnlyAboutMirror(observation, pod)) {
      if (observation.traits.family === 'task') filed.push(asItsKind(observation, pod));
      else
        filed.push(
          leadsThere && isWhole(observation) ? observation.event : completed(observation, pod),
        );
    }
    const mirrorFact = mirrors.factFor(observation, pod);
    if (mirrorFact) filed.push(mirrorFact);

    const report = observation.type === 'pod.status-reported' ? observation.event : undefined;
    if (report?.type !== 'pod.status-reported' || pods.staticNames.has(fullName(pod))) return;
    filed.push(...misdirection(report, pod, ids));
  };

  observations.forEach((observation) => {
    const { event, pod } = observation;
    if (namesPod(observation)) {
      if (pod) file(observation, pod);
    } else if (event.type !== 'source.read' && !duplicates.isEcho(event)) {
      filed.push(event.type === 'lease.listed' ? withLeaseHolder(event, ids) : event);
    }
  });
  return filed;
}
