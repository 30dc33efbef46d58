// Derives one node's events from a set of observations: deduplicate, resolve identity, order.
// The result depends on the set alone, so the order of imports, and their repeats, change nothing.
import type { FactType, NodeEvent } from '../../events/index.js';
import { filedEvents } from './attribution.js';
import { sharpenTimes } from './coarse-times.js';
import { dropFalseReleases } from './false-releases.js';
import { namesPod, type TimelineObservation } from './observations.js';
import { inOrder } from './order.js';
import { attribute } from './owners.js';
import { identifyPods } from './pod-names.js';
import { withDeferredResizes } from './resizes.js';
import { RuntimeIds } from './runtime-ids.js';
import { dropFalseTasks, givesExitCode, guessTaskKinds } from './tasks.js';

/** What stays known of a node's logs when their lines have been let go. */
export class LogMemory {
  /** The types of failure that some line reports together with its pod. */
  readonly attributedFailures = new Set<FactType>();
  namesExitedContainers = false;
}

export interface ResolvedTimeline {
  /** In order, each with what it was found to be about. */
  readonly observations: readonly TimelineObservation[];
  readonly events: readonly NodeEvent[];
}

export function resolveTimeline(
  unordered: readonly NodeEvent[],
  memory = new LogMemory(),
): ResolvedTimeline {
  const observations = inOrder(unordered);
  const ofPods = observations.filter(namesPod);
  const pods = identifyPods(ofPods);
  const ids = new RuntimeIds(ofPods);
  attribute(ofPods, memory.attributedFailures);
  dropFalseTasks(ofPods);
  dropFalseReleases(ofPods);
  memory.namesExitedContainers ||= ofPods.some(givesExitCode);
  guessTaskKinds(ofPods, memory.namesExitedContainers);
  const events = filedEvents(withDeferredResizes(observations), pods, ids);
  const isCoarse = observations.some(({ mayBeCoarse }) => mayBeCoarse);
  return { observations, events: isCoarse ? sharpenTimes(events) : events };
}
