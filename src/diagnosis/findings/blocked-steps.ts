// Steps that only a live tape shows to be blocked: by the engine's own failing operations, or by an
// embedder's policy.
import { SECOND } from '../../events/index.js';
import type { Pod } from '../../machines/index.js';
import { isImpaired } from '../../projections/node-conditions.js';
import { progressOf, sideStepsOf } from '../../projections/pod-progress.js';
import type { LifecycleStep } from '../../projections/steps.js';
import { blockersOf, type Blocker } from '../../projections/verdict.js';
import { describePod } from '../commands.js';
import { cite, compose, composeRetried, withCause } from '../compose.js';
import type { DiagnosisContext } from '../context.js';
import type { Finding } from '../finding.js';
import { citeDeletion } from './teardown-failures.js';

/** A single write or call fails now and then, and the next one succeeds. */
const TRIES_MIN = 3;
/** A policy may hold a pod for a moment as a matter of course. */
const HOLD_MIN = 30 * SECOND;

function failingOperation(pod: Pod, { detail, failures }: Blocker): Finding[] {
  // Any other failure has a fact of its own, and a rule for that fact.
  if (failures?.telling.type !== 'operation.finished' || failures.count < TRIES_MIN) return [];
  return [
    composeRetried(failures, 'the operation failed', {
      code: pod.stop ? 'termination-stalled' : 'sync-failed',
      pods: [pod],
      summary: withCause(detail, failures.telling.error),
      explanation: 'The node cannot go on with the pod until this succeeds, and keeps trying.',
      evidence: citeDeletion(pod),
      nextSteps: [describePod(pod)],
    }),
  ];
}

function heldByPolicy(pod: Pod, step: LifecycleStep, { now }: DiagnosisContext): Finding[] {
  const { hold } = pod.live;
  const isBlocker = blockersOf(step.verdict).some(({ evidence }) => evidence[0] === hold);
  if (!hold || !isBlocker || now - hold.at < HOLD_MIN) return [];
  const policy = hold.operation === 'delete-pod' ? 'mayDeletePod' : 'mayCreateSandbox';
  return [
    compose({
      code: pod.stop ? 'termination-stalled' : 'start-stalled',
      pods: [pod],
      summary: `the node’s ${policy} policy holds the pod: ${hold.detail}`,
      explanation: `The kubelet’s own rule would let it go on. The program that embeds the node gave the reason ${hold.reason}.`,
      evidence: [...citeDeletion(pod), ...cite(hold, 'the policy said no')],
      nextSteps: [describePod(pod)],
      since: hold.at,
    }),
  ];
}

export function blockedSteps(pod: Pod, context: DiagnosisContext): Finding[] {
  const { node, now } = context;
  if (!pod.live.hold && !pod.live.attempts.some(({ failing }) => failing)) return [];
  // Even past the first blocked step: a cgroup is made while the volumes are being mounted.
  const blocked = progressOf(pod, node, now)
    .steps.map(({ step }) => step)
    .filter(({ verdict }) => verdict.answer === 'blocked');
  const beside = sideStepsOf(pod, node, now).filter(
    ({ name }) => !blocked.some((step) => step.name === name),
  );
  // While the API server is out of reach every write fails, and the node's finding says so once.
  const isOwn = ({ name }: LifecycleStep): boolean =>
    !isImpaired(node, 'api') || (name !== 'publish-status' && name !== 'delete-object');
  return [...blocked, ...beside]
    .filter(isOwn)
    .flatMap((step) => [
      ...blockersOf(step.verdict).flatMap((blocker) => failingOperation(pod, blocker)),
      ...heldByPolicy(pod, step, context),
    ]);
}
