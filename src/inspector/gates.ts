// A pod's lifecycle steps, as the page shows them.
import { formatDuration } from '../events/index.js';
import { isStatic, type NodeState, type Pod } from '../machines/index.js';
import { mayCreateMirror, mirrorDeletionOf } from '../projections/mirror-deletion.js';
import { progressOf, stepTitle, type StepProgress } from '../projections/pod-progress.js';
import { kubeletRuleContext } from '../projections/policies.js';
import { sandboxCollectionOf } from '../projections/sandbox-gc.js';
import {
  startUpTiming,
  teardownTiming,
  timedStepTitle,
  timeIn,
} from '../projections/timing/index.js';
import type { TimedStep, TimedStepName } from '../projections/timing/index.js';
import { blockersOf, satisfied, type Verdict } from '../projections/verdict.js';
import type { HistoryIndex, PodTrack } from './history-index.js';
import { noteChange, replayPod } from './pod-replay.js';
import type { Change, Gate, GateGroup, PodGates } from './view/types.js';

/** A pod that has lost hundreds of sandboxes has a reason for each. */
const REASONS_MAX = 20;

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

const gate = (title: string, verdict: Verdict): Gate => ({
  title,
  answer: verdict.answer,
  waitingFor: blockersOf(verdict)
    .slice(0, REASONS_MAX)
    .map(({ detail }) => detail),
});

function stepGate({ step, answer }: StepProgress): Gate {
  const title = capitalised(stepTitle(step));
  return answer === 'unreached' ? { title, answer, waitingFor: [] } : gate(title, step.verdict);
}

function permissions(pod: Pod, node: NodeState): Gate[] {
  const context = kubeletRuleContext(node, node.at);
  const verdicts = {
    'Delete this mirror': mirrorDeletionOf(pod, context),
    'Create its mirror': isStatic(pod) ? mayCreateMirror(pod, node) : undefined,
    'Remove its dead sandboxes': sandboxCollectionOf(pod, context),
  };
  return Object.entries(verdicts).flatMap(([title, verdict]) =>
    verdict ? gate(title, verdict) : [],
  );
}

/** Waits that hold a pod up though they are no step of the node's, by the step that they follow. */
const WAITS_AFTER: Partial<Record<TimedStepName | 'creation', readonly TimedStepName[]>> = {
  creation: ['schedule'],
  'mount-volumes': ['await-network'],
  'start-container': ['run-init-container', 'become-ready', 'publish-status'],
};

function timedGates(steps: readonly StepProgress[], times: readonly TimedStep[]): Gate[] {
  const tookOf = (wanted: TimedStepName): string | null => {
    const own = times.filter(({ name }) => name === wanted);
    return own.length > 0 ? formatDuration(timeIn(own)) : null;
  };
  const waits = (names: readonly TimedStepName[] = []): Gate[] =>
    names.flatMap((name) => {
      const took = tookOf(name);
      return took === null
        ? []
        : { ...gate(capitalised(timedStepTitle({ name })), satisfied), took };
    });
  return [
    ...waits(WAITS_AFTER.creation),
    ...steps.flatMap((progress) => [
      {
        ...stepGate(progress),
        took: progress.answer === 'satisfied' ? tookOf(progress.step.name) : null,
      },
      ...waits(WAITS_AFTER[progress.step.name]),
    ]),
  ];
}

export function gatesOf(pod: Pod, node: NodeState): GateGroup[] {
  const { stage, steps } = progressOf(pod, node, node.at);
  const timing = stage === 'start-up' ? startUpTiming(pod) : teardownTiming(pod);
  return [
    { title: capitalised(stage), isSequence: true, gates: timedGates(steps, timing?.steps ?? []) },
    { title: 'What the node may do', isSequence: false, gates: permissions(pod, node) },
  ].filter(({ gates }) => gates.length > 0);
}

export function podGatesOf(historyIndex: HistoryIndex, track: PodTrack): PodGates {
  const gates: Change<GateGroup[]>[] = [];
  replayPod(historyIndex, track, {
    look: (pod, node, moment) => noteChange(gates, moment, gatesOf(pod, node)),
  });
  return { id: track.id, gates };
}
