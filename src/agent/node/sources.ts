import { randomUUID } from 'node:crypto';
import type { Observation, PodSourceName } from '../../engine/index.js';
import { podUid, type PodUid } from '../../events/index.js';
import { withPodDefaults, type PodObject } from '../pods/defaults.js';

/** What a source reports. Pods and nodes are Kubernetes objects. */
export type SourceEvent = Extract<
  Observation,
  { type: 'pods-listed' | 'pod-changed' | 'pod-deleted' | 'node-changed' }
>;

export interface PodSource {
  /** `api` pods get their status written back. `file` pods are static. */
  readonly name: PodSourceName;
  /**
   * Reports `pods-listed`, then each change, until the signal aborts. Nothing is cleaned up before
   * every source has listed its pods. It is called again after each start or recovery.
   */
  watch(report: (event: SourceEvent) => void, signal: AbortSignal): void;
}

/** Static pods that the embedding program adds and removes. */
export class PodSet implements PodSource {
  readonly name = 'file';
  private readonly pods = new Map<PodUid, object>();
  private readonly watchers = new Set<(event: SourceEvent) => void>();

  /** Give the pod a `metadata.uid` if a later run of the program is to adopt it. */
  add(pod: PodObject): PodUid {
    const uid = podUid(pod.metadata.uid ?? randomUUID());
    const complete = withPodDefaults({ ...pod, metadata: { ...pod.metadata, uid } });
    this.pods.set(uid, complete);
    this.tell({ type: 'pod-changed', source: this.name, pod: complete });
    return uid;
  }

  remove(uid: PodUid): void {
    const pod = this.pods.get(uid);
    this.pods.delete(uid);
    if (pod) this.tell({ type: 'pod-deleted', source: this.name, pod });
  }

  watch(report: (event: SourceEvent) => void, signal: AbortSignal): void {
    this.watchers.add(report);
    signal.addEventListener('abort', () => this.watchers.delete(report));
    report({ type: 'pods-listed', source: this.name, pods: [...this.pods.values()] });
  }

  private tell(event: SourceEvent): void {
    for (const report of this.watchers) report(event);
  }
}
