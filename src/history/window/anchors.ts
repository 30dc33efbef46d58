// Of the observations that have been settled, the few that later ones need to be understood.
import { SECOND, type FactType, type Micros } from '../../events/index.js';
import { detailsOf, type TimelineObservation } from '../timeline/observations.js';
import type { RuntimeObject } from '../timeline/runtime-object.js';

/** A crash loop leaves a dead container for each run, and only the last few are spoken of again. */
const DEAD_OBJECTS_MAX = 32;

/** An API time is moved to a log line that may be this much later. */
const NEIGHBOURHOOD = 5 * SECOND;

const STARTS: readonly FactType[] = ['task.started', 'sandbox.started', 'container.started'];
const STOPS: readonly FactType[] = [
  'task.exited',
  'sandbox.exited',
  'container.exited',
  'sandbox.removed',
  'container.removed',
];
/** The kubelet comes back to these for as long as they fail. */
const LEAKS: readonly FactType[] = ['sandbox.stop-failed', 'sandbox.rollback-failed'];

function longDeadObjects(observations: readonly TimelineObservation[]): Set<RuntimeObject> {
  const byRecency = new Set<RuntimeObject>();
  const [running, leaking] = [new Set<RuntimeObject>(), new Set<RuntimeObject>()];
  for (const { object, type } of observations) {
    if (!object) continue;
    byRecency.delete(object);
    byRecency.add(object);
    if (STARTS.includes(type)) running.add(object);
    if (STOPS.includes(type)) running.delete(object);
    if (LEAKS.includes(type)) leaking.add(object);
  }
  const dead = [...byRecency].filter((object) => !running.has(object) && !leaking.has(object));
  const gone = new Set(dead.slice(0, -DEAD_OBJECTS_MAX));
  // A container may be known to be the pod's only by its sandbox.
  const inUse = new Set([...byRecency].map((object) => !gone.has(object) && object.sandboxId));
  return new Set([...gone].filter(({ id }) => !inUse.has(id)));
}

/** A failure that gives only an id may be known to be the pod's only by the next, which names the pod. */
function echoesOf(
  kept: ReadonlySet<TimelineObservation>,
  observations: readonly TimelineObservation[],
): TimelineObservation[] {
  const failures = observations.filter(({ traits }) => traits.isFailure);
  return failures.filter(({ id }, index) => {
    const previous = failures[index - 1];
    return id === undefined && previous?.id !== undefined && kept.has(previous);
  });
}

/** Observations of one kind say the same about who is who. */
function kindOf(observation: TimelineObservation): string {
  const { type, id, given, event } = observation;
  const { name, source, uniqueName } = detailsOf(observation);
  return [
    type,
    event.origin?.program,
    id,
    given?.uid,
    given?.name,
    name,
    source,
    uniqueName,
  ].join();
}

/** Takes one pod's observations, or the node's, up to `until`. Keeps the first and last of each kind. */
export function anchorsAmong(
  observations: readonly TimelineObservation[],
  until: Micros,
): TimelineObservation[] {
  const gone = longDeadObjects(observations);
  const current = observations.filter(({ object }) => !object || !gone.has(object));
  const byKind = current.map((observation) => [kindOf(observation), observation] as const);
  const kept = new Set([...new Map(byKind).values(), ...new Map(byKind.reverse()).values()]);
  for (const echo of echoesOf(kept, current)) kept.add(echo);
  return current.filter((each) => kept.has(each) || each.at > until - NEIGHBOURHOOD);
}
