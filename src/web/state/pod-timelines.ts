// Fetches a pod's timeline, or its gates, when something first draws them.
import { signal } from '@preact/signals';
import { listAt } from '../../inspector/view/seek.js';
import type { Cursor, GateGroup, PodId, PodRow } from '../../inspector/view/types.js';
import { backend } from '../backend.js';
import { showError } from './history.js';

const CACHED_MAX = 2000;
/** They are named in the request's URL, which has a limit. */
const PODS_PER_REQUEST = 40;

/** What it returns gives undefined until the answer arrives. Whatever asked is then drawn again. */
function loadedOnDemand<Answer extends { readonly id: PodId }>(
  ask: (pods: readonly PodId[]) => Promise<readonly Answer[]>,
): (pod: PodRow) => Answer | undefined {
  const answers = new Map<PodId, Answer>();
  /** The row that each answer was asked for. A pod that changes gets a new row. */
  const askedFor = new Map<PodId, PodRow>();
  const arrivals = signal(0);
  const wanted: PodId[] = [];

  async function fetchWanted(): Promise<void> {
    while (wanted.length > 0) {
      const ids = wanted.splice(0, PODS_PER_REQUEST);
      for (const answer of await ask(ids)) answers.set(answer.id, answer);
    }
    for (const id of [...answers.keys()].slice(0, -CACHED_MAX)) {
      answers.delete(id);
      askedFor.delete(id);
    }
    arrivals.value += 1;
  }

  return (pod) => {
    void arrivals.value;
    if (askedFor.get(pod.id) !== pod) {
      askedFor.set(pod.id, pod);
      if (wanted.push(pod.id) === 1) queueMicrotask(() => void fetchWanted().catch(showError));
    }
    return answers.get(pod.id);
  };
}

export const loadedTimeline = loadedOnDemand((pods) => backend.timelines(pods));

const loadedGates = loadedOnDemand((pods) => backend.gates(pods));

export const gatesAt = (pod: PodRow, cursor: Cursor): readonly GateGroup[] =>
  listAt(loadedGates(pod)?.gates ?? [], cursor);
