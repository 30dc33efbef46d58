// The pods and containers whose observations have been let go, in case a line returns to one.
import type { TimelineObservation } from '../timeline/observations.js';
import { fullName } from '../timeline/pod-names.js';
import { shortId } from '../timeline/runtime-ids.js';
import type { Thread } from './threads.js';

/** Some two thousand pods. A line about an older one is taken to be a new pod's. */
const GENERATION_MAX = 10_000;

export class Forgotten {
  private recent = new Set<string>();
  private older = new Set<string>();

  addPod({ pod, observations }: Thread): void {
    if (pod?.uid) this.add(pod.uid);
    if (pod?.name) this.add(fullName(pod));
    this.addObjects(observations);
  }

  addObjects(observations: readonly TimelineObservation[]): void {
    for (const { object } of observations) if (object) this.add(shortId(object.id));
  }

  /** Whether these are late lines about something that was forgotten, rather than a new pod's. */
  has({ pod, observations }: Thread): boolean {
    if (!pod || observations.some(({ type }) => type === 'pod.added')) return false;
    const handles = [
      pod.uid ?? fullName(pod),
      ...observations.flatMap(({ id }) => (id ? shortId(id) : [])),
    ];
    return handles.some((handle) => this.recent.has(handle) || this.older.has(handle));
  }

  private add(handle: string): void {
    if (this.recent.size >= GENERATION_MAX) [this.older, this.recent] = [this.recent, new Set()];
    this.recent.add(handle);
  }
}
