// Where a pod stands: its place in the lifecycle, and the steps of its start or teardown.
import { formatDuration, SECOND } from '../../events/index.js';
import { hasTerminated, isRunning, isStatic, STATES, type Pod } from '../../machines/index.js';
import { TEARDOWN_STEPS } from '../../projections/deletion.js';
import type { FindingCode, Scene } from '../../projections/findings/index.js';
import type { Verdict } from '../../projections/verdict.js';
import type { Colors } from '../terminal.js';
import { moment } from '../text/layout.js';

export function lifecycleLine(pod: Pod, colors: Colors): string {
  const current = STATES.indexOf(pod.position.state);
  const paint = (state: string, index: number): string =>
    index === current ? colors.bold(`[${state}]`) : index < current ? state : colors.dim(state);
  return STATES.map(paint).join(colors.dim(' → '));
}

type Mark = 'done' | 'blocked' | 'unknown' | 'waiting';

function stepsLine(steps: readonly (readonly [string, Mark])[], colors: Colors): string {
  const paint = {
    done: (label: string) => `${colors.green('✓')} ${label}`,
    blocked: (label: string) => colors.red(colors.bold(`✗ ${label}`)),
    unknown: (label: string) => colors.yellow(`? ${label}`),
    waiting: (label: string) => colors.dim(`· ${label}`),
  };
  return steps.map(([label, mark]) => paint[mark](label)).join('  ');
}

const MARKS: Readonly<Record<Verdict['answer'], Mark>> = {
  satisfied: 'done',
  blocked: 'blocked',
  unknown: 'unknown',
};

export function teardownLine(pod: Pod, { node }: Scene, colors: Colors): string {
  let isHeldUp = false;
  const steps = Object.entries(TEARDOWN_STEPS).map(([step, gate]): [string, Mark] => {
    const mark = isHeldUp ? 'waiting' : MARKS[gate(pod, node).answer];
    isHeldUp ||= mark === 'blocked';
    return [step.replace('-', ' '), mark];
  });
  const isWaitingOnOthers = !isHeldUp && pod.finalizers.length > 0;
  const last = pod.removal ? 'done' : isWaitingOnOthers ? 'blocked' : 'waiting';
  return stepsLine(
    isStatic(pod) || !pod.deletion ? steps : [...steps, ['leave API', last]],
    colors,
  );
}

const START_STEPS: readonly (readonly [string, readonly FindingCode[]])[] = [
  ['admit', ['admission-rejected', 'static-pod-blocked']],
  ['mount volumes', ['volume-mount-failed']],
  ['create sandbox', ['ip-exhausted', 'sandbox-create-failed']],
  ['pull image', ['image-pull-failed']],
  ['start container', ['container-create-failed']],
];

/** Steps run in this order, so reaching one proves those before it. */
export function startLine(code: FindingCode, colors: Colors): string | undefined {
  const stuck = START_STEPS.findIndex(([, codes]) => codes.includes(code));
  if (stuck < 0) return undefined;
  const markOf = (index: number): Mark =>
    index < stuck ? 'done' : index === stuck ? 'blocked' : 'waiting';
  return stepsLine(
    START_STEPS.map(([label], index) => [label, markOf(index)]),
    colors,
  );
}

export const isTearingDown = (pod: Pod): boolean =>
  pod.context.stop !== null &&
  pod.position.state !== 'deleted' &&
  (pod.deletion ?? pod.removal) !== null;

/** Its UID, and what was asked of it. */
export function podFacts(pod: Pod, { node, now }: Scene): string {
  const { ref, deletion, removal } = pod;
  const facts = [ref.uid ? `UID ${ref.uid}` : 'UID not in the evidence'];
  if (isStatic(pod)) facts.push('a static pod');
  if (deletion) {
    const by = deletion.by ? ` by ${deletion.by}` : '';
    const grace = deletion.graceSeconds
      ? ` with ${formatDuration(deletion.graceSeconds * SECOND)} of grace`
      : '';
    facts.push(`deleted at ${moment(deletion.at, now)}${by}${grace}`);
  }
  if (removal && !removal.inferred && pod.position.state !== 'deleted') {
    facts.push(
      `${removal.forced ? 'force-deleted' : 'gone from its source'} at ${moment(removal.at, now)}`,
    );
  }
  const successor = [...node.pods.values()].findLast(
    (other) =>
      other.ref.name === ref.name &&
      other.ref.namespace === ref.namespace &&
      other.mirrorOf === null,
  );
  if (ref.name !== undefined && successor && successor !== pod) {
    const state =
      isRunning(successor) || !hasTerminated(successor) ? successor.position.state : 'finished';
    return `${facts.join(', ')}. The name now belongs to another pod (${successor.ref.uid?.slice(0, 8) ?? 'UID unknown'}, ${state}).`;
  }
  return facts.join(', ');
}
