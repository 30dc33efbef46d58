// The pods and containers whose observations have been let go, in case a line returns to one.
import type { TimelineObservation } from '../timeline/observations.js';
import { fullName } from '../timeline/pod-names.js';
import { idPrefix } from '../timeline/runtime-ids.js';
import type { Thread } from './threads.js';

/** A thousand pods or more. A line about an older one is taken to be a new pod's. */
const GENERATION_MAX = 6000;

/** Whether it was over when it was let go, so that the tail of its clean-up can change nothing. */
export type Parting = 'over' | 'unfinished';

export class Forgotten {
  private recent = new Map<string, Parting>();
  private older = new Map<string, Parting>();

  addPod({ key, pod, observations }: Thread, parting: Parting): void {
    this.add(key, parting);
    if (pod?.name) this.add(fullName(pod), parting);
    this.addObjects(observations, parting);
  }

  addObjects(observations: readonly TimelineObservation[], parting: Parting): void {
    for (const object of new Set(observations.map((each) => each.object))) {
      if (object) this.add(idPrefix(object.id), parting);
    }
  }

  /** Undefined unless these are late lines about something that was forgotten. */
  partingOf({ key, pod, observations }: Thread): Parting | undefined {
    if (!pod) return undefined;
    // A pod that arrives is a new one. Only with no UID could it be mistaken for the old.
    const hasArrived = observations.some(({ type }) => type === 'pod.added');
    const ids = observations.flatMap(({ id }) => (id ? idPrefix(id) : []));
    const handles = hasArrived ? [pod.alias] : [pod.uid ? key : fullName(pod), key, ...ids];
    return handles
      .map((handle = '') => this.recent.get(handle) ?? this.older.get(handle))
      .find((parting) => parting !== undefined);
  }

  private add(handle: string, parting: Parting): void {
    if (this.recent.size >= GENERATION_MAX)
      [this.older, this.recent] = [this.recent, new Map<string, Parting>()];
    this.recent.set(handle, parting);
  }
}
