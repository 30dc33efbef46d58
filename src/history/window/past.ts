import type { NodeEvent, PodKey, Source } from '../../events/index.js';

/** Whoever folds the events of one node that no later line can change. */
export interface Past {
  /**
   * Each pod's events come in order, and so do the node's own, but one pod's may come long after
   * another's. `newPods` are the next pods to have been seen, in order, whether or not they have events yet.
   */
  add(events: readonly NodeEvent[], newPods: readonly PodKey[]): void;
  /** Is told of pods whose events are all in. Returns those of which nothing more is expected. */
  conclude(pods: readonly QuietPod[], sources: readonly Source[]): ReadonlySet<PodKey>;
}

export interface QuietPod {
  readonly key: PodKey;
  /** It fell silent so many pods ago that it cannot still be there, though no line said so. */
  readonly isGivenUp: boolean;
}
