import type { NodeEvent, PodKey, Source } from '../../events/index.js';

/** Whoever folds the events of one node that no later line can change. */
export interface Past {
  /**
   * Each pod's events come in order, and so do the node's own, but one pod's may come long after
   * another's. `newPods` are the next pods to have been seen, in order, whether or not they have events yet.
   */
  add(events: readonly NodeEvent[], newPods: readonly PodKey[]): void;
  /** Is told of pods that have ended and fallen quiet. Returns those of which nothing more is expected. */
  conclude(pods: readonly PodKey[], sources: readonly Source[]): ReadonlySet<PodKey>;
}
