// The observations of pods that are still there, and of which nothing is being said. They stay out of
// the window until a line mentions one, so that a window's work does not grow with them.
import type { Micros, NodeEvent } from '../../events/index.js';
import { detailsOf } from '../timeline/observations.js';
import { append } from '../timeline/pod-event.js';
import { fullName } from '../timeline/pod-names.js';
import { idPrefix } from '../timeline/runtime-ids.js';

/** The observations of the pods of one name. */
export interface Bundle {
  readonly observations: readonly NodeEvent[];
  readonly last: Micros;
  /** The past has them all, so they are needed only to understand a later one. */
  readonly isSettled: boolean;
}

type Handles = (string | undefined)[];

/** No two pods that live at one time share one of these. */
function ownHandlesOf(event: NodeEvent): Handles {
  const { pod, id, sandboxId } = detailsOf({ event });
  const name = pod?.namespace && pod.name && fullName(pod);
  return [pod?.uid, name, pod?.alias, id && idPrefix(id), sandboxId && idPrefix(sandboxId)];
}

/** Also its name without a namespace, and its volume, which many pods may share. */
function handlesOf(event: NodeEvent): Handles {
  const { pod, uniqueName } = detailsOf({ event });
  return [...ownHandlesOf(event), pod?.name && fullName(pod), uniqueName];
}

/** A line that has its pod's UID is about none of those others. */
const mentionsOf = (event: NodeEvent): Handles =>
  detailsOf({ event }).pod?.uid ? ownHandlesOf(event) : handlesOf(event);

const handlesIn = (events: readonly NodeEvent[]): Set<string> =>
  new Set(events.flatMap(handlesOf).filter((handle) => handle !== undefined));

export class IdleShelf {
  /** Oldest first, each with its handles. */
  private readonly bundles = new Map<Bundle, readonly string[]>();
  private readonly byHandle = new Map<string, Bundle[]>();

  put(bundle: Bundle): void {
    const handles = [...handlesIn(bundle.observations)];
    this.bundles.set(bundle, handles);
    for (const handle of handles) append(this.byHandle, handle, bundle);
  }

  /** Removes what those observations may be about, and returns it. */
  take(fresh: readonly NodeEvent[]): NodeEvent[] {
    return [...this.mentionedIn(fresh)].flatMap((bundle) => this.remove(bundle).observations);
  }

  /** Removes all but the latest, and returns them. */
  takeOldest(kept: number): Bundle[] {
    return [...this.bundles.keys()].slice(0, -kept).map((bundle) => this.remove(bundle));
  }

  /** What an answer needs, if those are the last observations. It stays on the shelf. */
  neededWith(last: readonly NodeEvent[]): NodeEvent[] {
    const mentioned = this.mentionedIn(last);
    return [...this.bundles.keys()]
      .filter((bundle) => !bundle.isSettled || mentioned.has(bundle))
      .flatMap(({ observations }) => observations);
  }

  private remove(bundle: Bundle): Bundle {
    const handles = this.bundles.get(bundle) ?? [];
    this.bundles.delete(bundle);
    for (const handle of handles) {
      const others = this.byHandle.get(handle)?.filter((each) => each !== bundle) ?? [];
      if (others.length > 0) this.byHandle.set(handle, others);
      else this.byHandle.delete(handle);
    }
    return bundle;
  }

  private mentionedIn(events: readonly NodeEvent[]): Set<Bundle> {
    const found = new Set<Bundle>();
    for (const event of events) {
      for (const handle of mentionsOf(event)) {
        for (const bundle of (handle && this.byHandle.get(handle)) || []) found.add(bundle);
      }
    }
    return found;
  }
}
