// What one pod looked like after each of its events: its parts' states, and what it held.
import { byWhom, formatDuration } from '../events/index.js';
import type { AnyEntity, Container, NodeState, Pod } from '../machines/index.js';
import { addressOf, disagreementsOf, mountPath } from '../projections/held-resources.js';
import { podName, shortId } from '../projections/names.js';
import { startUpTiming } from '../projections/timing/index.js';
import { heldViewsOf, keyOfResource } from './held.js';
import { moveOf, type PodTrack, type HistoryIndex } from './history-index.js';
import { noteChange, replayPod } from './pod-replay.js';
import { Spells } from './spells.js';
import type { CausedMove, Change, DisagreementView, EntityTrack } from './view/types.js';
import type { PodTimeline, Stretch, TrackKind } from './view/types.js';

/** A container that ran more than once has its runs numbered. */
function runLabels(runs: readonly Container[]): string[] {
  const counts = new Map<string | null, number>();
  const numbers = runs.map(({ name }) => counts.set(name, (counts.get(name) ?? 0) + 1).get(name));
  return runs.map(({ name, id }, index) => {
    if (name === null) return id === null ? 'container' : shortId(id);
    return counts.get(name) === 1 ? name : `${name} #${numbers[index] ?? 0}`;
  });
}

function entityTracks(
  pod: Pod,
  node: NodeState,
  movesOf: ReadonlyMap<AnyEntity, CausedMove[]>,
): EntityTrack[] {
  const track = (kind: TrackKind, index: number, entity: AnyEntity) => ({
    id: kind === 'pod' ? kind : `${kind}-${index + 1}`,
    kind,
    moves: movesOf.get(entity) ?? [],
  });
  const labels = runLabels(pod.containers);
  const joined = (...parts: (string | null)[]): string | null =>
    parts.filter(Boolean).join(' · ') || null;
  return [
    { ...track('pod', 0, pod), label: podName(pod.ref), detail: pod.ref.uid ?? null },
    ...pod.sandboxes.map((sandbox, index) => ({
      ...track('sandbox', index, sandbox),
      label: sandbox.id === null ? `#${index + 1}` : shortId(sandbox.id),
      detail: addressOf(pod, sandbox),
    })),
    ...pod.containers.map((run, index) => ({
      ...track('container', index, run),
      label: labels[index] ?? '',
      detail: joined(run.id && shortId(run.id), run.image),
    })),
    ...pod.volumes.map((volume, index) => ({
      ...track('volume', index, volume),
      label: volume.name || volume.uniqueName || `#${index + 1}`,
      detail: mountPath(pod, volume, node) ?? volume.uniqueName,
    })),
  ];
}

export function presenceOf({ addition, deletion, removal, firstSeen }: Pod): Stretch[] {
  const stretches: (Stretch | null)[] = [
    addition && {
      from: firstSeen.at,
      to: (deletion ?? removal)?.at ?? null,
      label: 'present',
      tone: 'neutral',
    },
    deletion && {
      from: deletion.at,
      to: removal?.at ?? null,
      label: 'Terminating',
      tone: 'leaving',
      detail: deletion.eviction
        ? `evicted ${byWhom(deletion) ?? 'through the API'}`
        : byWhom(deletion),
      inferred: deletion.inferred || undefined,
    },
    removal && {
      from: removal.at,
      to: null,
      label: removal.forced ? 'force-deleted' : 'removed',
      tone: 'gone',
      detail: byWhom(removal),
      inferred: removal.inferred || undefined,
    },
  ];
  return stretches.filter((stretch) => stretch !== null);
}

const pullStretches = (pod: Pod): Stretch[] =>
  (startUpTiming(pod)?.steps ?? [])
    .filter(({ name }) => name === 'pull-image')
    .map(({ from, to, took, subject }) => ({
      from,
      to,
      label: `pulled in ${formatDuration(took)}`,
      tone: 'neutral',
      detail: subject ?? undefined,
    }));

export function podTimelineOf(historyIndex: HistoryIndex, track: PodTrack): PodTimeline {
  const heldResources = new Spells(keyOfResource);
  const disagreements: Change<DisagreementView[]>[] = [];
  const movesOf = new Map<AnyEntity, CausedMove[]>();

  const { pod, node } = replayPod(historyIndex, track, {
    onTransition(transition, moment) {
      const { type, origin } = transition.cause;
      const moves = movesOf.get(transition.entity) ?? [];
      const { at, seq, to, inferred } = moveOf(transition, moment);
      moves.push({
        at,
        seq,
        to,
        inferred,
        cause: type,
        origin: origin && { file: origin.file, line: origin.line },
      });
      movesOf.set(transition.entity, moves);
    },
    look(pod, node, moment) {
      heldResources.note(moment, heldViewsOf(pod, node));
      noteChange(disagreements, moment, disagreementsOf(pod, node));
    },
  });
  return {
    id: track.id,
    entities: pod ? entityTracks(pod, node, movesOf) : [],
    presence: presenceOf(track.pod),
    pulls: pod ? pullStretches(pod) : [],
    heldResources: heldResources.all,
    disagreements,
    faults: historyIndex.faultsOn(track),
  };
}
