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

export class Thread {
  constructor(
    readonly key: PodKey,
    /** In order, and at least one. */
    readonly observations: readonly TimelineObservation[],
  ) {}

  get pod(): PodRef | undefined {
    return this.observations[0] && ownerOf(this.observations[0]);
  }

  get first(): Micros {
    return this.observations[0]?.at ?? 0;
  }

  get last(): Micros {
    return this.observations.at(-1)?.at ?? 0;
  }
}

/** A line that is left out of the timeline still belongs with its container's pod. */
const ownerOf = ({ pod, object }: TimelineObservation): PodRef | undefined => pod ?? object?.pod;

export const threadKeyOf = (event: NodeEvent): PodKey =>
  isAboutPod(event) ? podKey(event.pod) : NODE;

/** In the order of their first observations. */
export function threadsOf(observations: readonly TimelineObservation[]): Map<PodKey, Thread> {
  const byKey = new Map<PodKey, TimelineObservation[]>();
  for (const observation of observations) {
    const pod = ownerOf(observation);
    append(byKey, pod ? podKey(pod) : namesPod(observation) ? NOBODY : NODE, observation);
  }
  return new Map([...byKey].map(([key, own]) => [key, new Thread(key, own)]));
}

export function byName(threads: readonly Thread[]): Iterable<Thread[]> {
  const groups = new Map<string, Thread[]>();
  for (const thread of threads)
    append(groups, thread.pod?.name ? fullName(thread.pod) : thread.key, thread);
  return groups.values();
}
