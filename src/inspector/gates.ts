// A pod's lifecycle gates, in words for a reader. The answers are those that the engine acts on.
import { isStatic, type NodeState, type Pod } from '../machines/index.js';
import { mayDeletePod, TEARDOWN_STEPS } from '../projections/deletion.js';
import { mayCreateMirror, mayDeleteMirror } from '../projections/mirror.js';
import { isDeadSandbox, mayRemoveSandbox } from '../projections/sandbox-gc.js';
import { blocked, blockersOf, satisfied, type Verdict } from '../projections/verdict.js';
import { START_UP_STEPS } from './start-up.js';
import type { Gate, GateGroup } from './view/types.js';

const gate = (title: string, verdict: Verdict): Gate => ({
  title,
  answer: verdict.answer,
  waitingFor: blockersOf(verdict).map(({ detail }) => detail),
});

type Steps = Readonly<Record<string, (pod: Pod, node: NodeState) => Verdict>>;

/** A step's name, such as `stop-containers`, reads well enough as its title. */
const stepGates = (steps: Steps, pod: Pod, node: NodeState): Gate[] =>
  Object.entries(steps).map(([step, ask]) =>
    gate(step.charAt(0).toUpperCase() + step.slice(1).replaceAll('-', ' '), ask(pod, node)),
  );

function hasLeftApi(pod: Pod, node: NodeState): Verdict {
  if (pod.removal) return satisfied;
  if (mayDeletePod(pod, node).answer === 'blocked') {
    return blocked('teardown-unfinished', 'waits for the steps above');
  }
  return pod.finalizers.length > 0
    ? blocked('finalizers', `waits for the finalizer ${pod.finalizers.join(' and ')}`)
    : blocked('not-deleted', 'the node has not deleted its object yet');
}

/** The steps that the pod is working through: towards running, or once told to stop, towards gone. */
function progress(pod: Pod, node: NodeState): GateGroup {
  if (pod.context.stop === null || pod.context.stop.type === 'pod.rejected') {
    return { title: 'Start-up', isSequence: true, gates: stepGates(START_UP_STEPS, pod, node) };
  }
  const steps = pod.deletion ? { ...TEARDOWN_STEPS, 'leave-the-API': hasLeftApi } : TEARDOWN_STEPS;
  return { title: 'Teardown', isSequence: true, gates: stepGates(steps, pod, node) };
}

function permissions(pod: Pod, node: NodeState): Gate[] {
  if (pod.mirrorOf !== null) {
    return pod.removal ? [] : [gate('Delete this mirror', mayDeleteMirror(pod, node))];
  }
  return [
    ...(isStatic(pod) ? [gate('Create its mirror', mayCreateMirror(pod, node))] : []),

    ...pod.sandboxes
      .filter(isDeadSandbox)
      .map((sandbox) => gate('Remove a sandbox', mayRemoveSandbox(sandbox, pod, node))),
  ];
}

export function gatesOf(pod: Pod, node: NodeState): GateGroup[] {
  const others = {
    title: 'What the node may do',
    isSequence: false,
    gates: permissions(pod, node),
  };
  // A mirror pod has nothing on the node to start or to tear down.
  const groups = pod.mirrorOf === null ? [progress(pod, node), others] : [others];
  return groups.filter(({ gates }) => gates.length > 0);
}
