// Pods are folded one by one, as each ends. A few facts about the node act on pods as they stand,
// so those pods must have been folded as far as the fact before it is.
import type { Micros, NodeEvent } from '../../events/index.js';
import { detailsOf } from '../timeline/observations.js';
import type { Thread } from './threads.js';

export class Barriers {
  private isShuttingDown = false;

  /** Takes the events that are not settled yet. Gives the time of the last, before `cut`, to concern a pod. */
  among(events: readonly NodeEvent[], cut: Micros): (pod: Thread) => Micros {
    let shutdown = -Infinity;
    const devices = new Map<string | undefined, Micros>();
    for (const event of events) {
      const { type, at } = event;
      if (at >= cut) break;
      if (type.startsWith('device.')) devices.set(detailsOf({ event }).uniqueName, at);
      if (type.startsWith('node.shutdown-') || (type === 'node.started' && this.isShuttingDown)) {
        this.isShuttingDown = type === 'node.shutdown-started' || type === 'node.shutdown-failed';
        shutdown = at;
      }
    }
    return ({ observations }) =>
      (devices.size > 0 ? observations : []).reduce(
        (last, each) => Math.max(last, devices.get(detailsOf(each).uniqueName) ?? last),
        shutdown,
      );
  }
}
