// Where one pod stands, for whoever explains it: the steps that the engine would act on.
import type { Micros } from '../events/index.js';
import type { NodeState, Pod } from '../machines/index.js';
import { teardownOf } from './delayed-deletion.js';
import { mirrorDeletionOf } from './mirror-deletion.js';
import { startUpOf } from './pod-start-up.js';
import { statusWriteOf } from './pod-status.js';
import { kubeletRuleContext } from './policies.js';
import { sandboxCollectionOf } from './sandbox-gc.js';
import type { LifecycleStep } from './steps.js';
import type { Verdict } from './verdict.js';

export interface StepProgress {
  readonly step: LifecycleStep;
  /** A step is `unreached` when one before it is blocked. */
  readonly answer: Verdict['answer'] | 'unreached';
}

export interface PodProgress {
  /** Towards running or, once it has been told to stop, towards gone. */
  readonly stage: 'start-up' | 'teardown';
  readonly steps: readonly StepProgress[];
  /** The first step that is blocked. */
  readonly current: LifecycleStep | undefined;
}

export function progressOf(pod: Pod, node: NodeState, at: Micros): PodProgress {
  const context = kubeletRuleContext(node, at);
  const isStarting = pod.stop === null || (pod.stop.type === 'pod.rejected' && !pod.deletion);
  // A mirror pod has nothing on the node to start or to tear down.
  const stepsOf = pod.mirrorOf === null && isStarting ? startUpOf : teardownOf;
  // Once a container has run, every step of the start was reached, whichever one fails now.
  const hasRun = isStarting && pod.containers.some(({ start }) => start !== null);
  let current: LifecycleStep | undefined;
  const steps = stepsOf(pod, context).steps.map((step): StepProgress => {
    // A forced deletion does not wait for the steps before it.
    const isForced = step.name === 'delete-object' && pod.removal !== null;
    if (current && !hasRun && !isForced) return { step, answer: 'unreached' };
    const { answer } = step.verdict;
    if (answer === 'blocked') current ??= step;
    return { step, answer };
  });
  return { stage: isStarting ? 'start-up' : 'teardown', steps, current };
}

/** The steps that go on beside that sequence: its status, its mirror's deletion, its sandboxes' GC. */
export function sideStepsOf(pod: Pod, node: NodeState, at: Micros): LifecycleStep[] {
  const context = kubeletRuleContext(node, at);
  return [statusWriteOf, mirrorDeletionOf, sandboxCollectionOf].flatMap(
    (stepsOf) => stepsOf(pod, context)?.steps ?? [],
  );
}

/** A step's name, such as `stop-containers`, reads well enough as its title. */
export const stepTitle = ({ name }: LifecycleStep): string => name.replace('-', ' ');
