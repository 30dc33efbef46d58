// Replays one pod alone, which costs only as much as its own history.
import { countWhile, isRecord } from '../events/index.js';
import { Fold } from '../machines/index.js';
import type { NodeState, Pod, Position, Transition } from '../machines/index.js';
import type { HistoryIndex, PodTrack } from './history-index.js';
import type { Change, Moment } from './view/types.js';

/** The pod's own events, among the starts and listings that the node went through meanwhile. */
function seqsToReplay(historyIndex: HistoryIndex, { seqs, pod, lastSeq }: PodTrack): number[] {
  const { nodeSeqs } = historyIndex;
  const countUpTo = (seq: number): number =>
    countWhile(nodeSeqs.length, (index) => (nodeSeqs[index] ?? Infinity) <= seq);
  let start = Math.max(0, countUpTo(seqs[0] ?? 0) - 1);
  while (start > 0 && historyIndex.event(nodeSeqs[start] ?? 0).type !== 'node.started') start -= 1;
  const isOver = pod.position.state === 'deleted' || historyIndex.kind === 'evidence';
  const around = nodeSeqs.slice(start, isOver ? countUpTo(lastSeq) : undefined);
  // Whether a mirror pod may go depends on its static pod.
  const ofOriginal = historyIndex.tracks.get(pod.mirrorOf ?? '')?.seqs ?? [];
  return [...seqs, ...ofOriginal, ...around].sort((a, b) => a - b);
}

/**
 * A look at a pod's steps and resources goes through all of its parts. A pod with more than this is
 * looked at less often than after each event, so that the work grows no faster than its history.
 */
const PARTS_PER_EVENT = 100;

const partsOf = ({ sandboxes, containers, volumes }: Pod): number =>
  sandboxes.length + containers.length + volumes.length;

interface PodWatcher {
  onTransition?(transition: Transition, moment: Moment): void;
  look(pod: Pod, node: NodeState, moment: Moment): void;
}

/** Returns the pod and its node as they end. */
export function replayPod(
  historyIndex: HistoryIndex,
  track: PodTrack,
  watcher: PodWatcher,
): { pod: Pod | undefined; node: NodeState } {
  let moment = historyIndex.moment(0);
  let lastMoveSeq = -1;
  const onTransition = (transition: Transition): void => {
    lastMoveSeq = moment.seq;
    watcher.onTransition?.(transition, moment);
  };
  const fold = new Fold({ kind: historyIndex.kind, onTransition });

  const rootDirectory = historyIndex.node.rootDirectory ?? undefined;
  fold.apply({ type: 'node.described', at: moment.at, rootDirectory });

  let pod: Pod | undefined;
  let previousType = '';
  let unseenEvents = 0;
  let seenAt: Position | undefined;
  const seqs = seqsToReplay(historyIndex, track);
  for (const seq of seqs) {
    moment = historyIndex.moment(seq);
    const event = historyIndex.event(seq);
    fold.apply(event);
    // A failing probe is reported every few seconds for days, and one more changes no answer.
    const isRetry = event.type === previousType && event.type === 'container.probe-failed';
    previousType = event.type;
    const isLast = seq === seqs.at(-1);
    if (isRetry && lastMoveSeq !== seq && !isLast) continue;
    pod = fold.node.pods.get(track.pod.key) ?? pod;
    if (!pod) continue;
    unseenEvents += 1;
    const isDue =
      isLast ||
      pod.position.state !== seenAt?.state ||
      unseenEvents * PARTS_PER_EVENT >= partsOf(pod);
    if (!isDue) continue;
    [unseenEvents, seenAt] = [0, pod.position];
    watcher.look(pod, fold.node, moment);
  }
  return { pod, node: fold.node };
}

/** Both are small plain data of one shape. Node's general comparison would be most of a replay. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => isSame(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  for (const key in a) if (!isSame(a[key], b[key])) return false;
  return true;
}

export function noteChange<Item>(
  changes: Change<Item[]>[],
  { at, seq }: Moment,
  value: Item[],
): void {
  if (!isSame(changes.at(-1)?.value ?? [], value)) changes.push({ at, seq, value });
}
