// A pod's phase (getPhase in kubelet 1.34).
import type { Phase } from '../../events/index.js';
import { hasTerminated, isRunning } from '../../machines/index.js';
import type { Container, NodeState, Pod } from '../../machines/index.js';
import { shortId } from '../names.js';
import { hasEnded, hasRunItsCourse, isHeldByPostStart, isLaunched } from '../runs.js';
import { isTerminal, latestRun } from '../runs.js';
import { membersOf, type Member } from '../spec/containers.js';

/** A container and its newest run. */
export interface Slot {
  readonly member: Member;
  readonly run: Container | undefined;
}

/** Without a spec, the containers are those that the evidence shows, named or not. */
export function slotsOf(pod: Pod): Slot[] {
  if (pod.spec) {
    return membersOf(pod.spec).map((member) => ({ member, run: latestRun(pod, member.name) }));
  }
  const slots = new Map<string, Slot>();
  // One for each name, its newest, since finding a name's latest run goes through them all.
  const newest = new Map(pod.containers.map((run) => [run.name ?? shortId(run.id ?? ''), run]));
  for (const [name, seen] of newest) {
    const alone = isLaunched(seen) ? seen : undefined;
    const run = seen.name === null ? alone : latestRun(pod, name);
    const spec = { name, image: seen.image ?? undefined };
    slots.set(name, { member: { name, role: 'app', spec }, run });
  }
  return [...slots.values()];
}

/** Why the node itself ended the pod. It says so even if every container then exited with 0. */
export function failureOf(pod: Pod): { reason?: string; message?: string } | undefined {
  const { disruption, stop } = pod;
  const message = disruption?.message;
  if (disruption?.type === 'pod.evicted') return { reason: 'Evicted', message };
  if (disruption?.type === 'pod.preempted') return { reason: 'Preempting', message };
  if (disruption) return { reason: disruption.reason, message };
  if (stop?.type !== 'pod.teardown-started' || stop.reason !== 'deadline') return undefined;
  return {
    reason: 'DeadlineExceeded',
    message: 'Pod was active on the node longer than the specified deadline',
  };
}

function finalPhase(pod: Pod, apps: readonly Slot[], node: NodeState): Phase {
  if (failureOf(pod)) return 'Failed';
  const codes = apps.map(({ run }) => run?.exit?.exitCode);
  if (codes.length > 0 && codes.every((code) => code === 0)) return 'Succeeded';
  const isKnown = node.isLive || hasRunItsCourse(pod) || codes.some(Boolean);
  return isKnown ? 'Failed' : 'Unknown';
}

export function phaseOf(pod: Pod, node: NodeState, slots: readonly Slot[] = slotsOf(pod)): Phase {
  const reported = pod.reportedStatus?.phase;
  if (reported && (isTerminal(reported) || pod.mirrorOf !== null)) return reported;
  const apps = slots.filter(({ member }) => member.role === 'app');
  const hasRun = ({ run }: Slot): boolean => Boolean(run?.start ?? run?.exit);
  if (node.isLive) {
    if (hasEnded(pod)) return finalPhase(pod, apps, node);
    const isRestart = ({ member, run }: Slot): boolean =>
      Boolean(latestRun(pod, member.name, run)?.exit);
    const isUp = (slot: Slot): boolean =>
      (hasRun(slot) && !(slot.run && isHeldByPostStart(pod, slot.member, slot.run))) ||
      isRestart(slot);
    return reported === 'Running' || (apps.length > 0 && apps.every(isUp)) ? 'Running' : 'Pending';
  }
  const isOver = hasRunItsCourse(pod) && pod.stop === null && !pod.containers.some(isRunning);
  if (hasTerminated(pod) || isOver) return finalPhase(pod, apps, node);
  if (reported === 'Running' || (apps.length > 0 && apps.every(hasRun))) return 'Running';
  const isSeenStarting = apps.length > 0 || pod.addition !== null || pod.sandboxes.length > 0;
  return reported ?? (isSeenStarting && pod.stop === null ? 'Pending' : 'Unknown');
}
