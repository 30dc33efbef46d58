// A node's observations, parted by the pod that each is about.
import {
  podKey,
  type Micros,
  type NodeEvent,
  type PodKey,
  type PodRef,
} from '../../events/index.js';
import { namesPod, type TimelineObservation } from '../timeline/observations.js';
import { append, isAboutPod } from '../timeline/pod-event.js';
import { fullName } from '../timeline/pod-names.js';

/** The keys of the node's own thread, and of what is about no known pod. No pod has either. */
export const NODE = ' node';
export const NOBODY = ' nobody';

export interface Thread {
  readonly key: PodKey;
  readonly pod: PodRef | undefined;
  /** In order. */
  readonly observations: TimelineObservation[];
  readonly first: Micros;
  last: Micros;
}

export const threadKeyOf = (event: NodeEvent): PodKey =>
  isAboutPod(event) ? podKey(event.pod) : NODE;

/** In the order of their first observations. */
export function threadsOf(observations: readonly TimelineObservation[]): Map<PodKey, Thread> {
  const threads = new Map<PodKey, Thread>();
  for (const observation of observations) {
    const { at } = observation;
    const pod = observation.pod ?? observation.object?.pod;
    const key = pod ? podKey(pod) : namesPod(observation) ? NOBODY : NODE;
    const thread = threads.get(key);
    if (thread) {
      thread.observations.push(observation);
      thread.last = at;
    } else {
      threads.set(key, { key, pod, observations: [observation], first: at, last: at });
    }
  }
  return threads;
}

export function byName(threads: readonly Thread[]): Iterable<Thread[]> {
  const groups = new Map<string, Thread[]>();
  for (const thread of threads)
    append(groups, thread.pod?.name ? fullName(thread.pod) : thread.key, thread);
  return groups.values();
}
