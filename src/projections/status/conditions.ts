// A pod's conditions (pkg/kubelet/status/generate.go in 1.34).
import { POD_CONDITIONS, type Micros, type Phase } from '../../events/index.js';
import type { NodeState, Pod } from '../../machines/index.js';
import { isEndedByShutdown, SHUTDOWN_MESSAGE } from '../node-shutdown.js';
import { isTerminal, usableSandbox } from '../runs.js';
import { isInitial, isLasting } from '../spec/containers.js';
import { apiTime } from './containers.js';
import type { Slot } from './phase.js';
import type { Condition, ContainerStatus } from './shape.js';

export interface Described extends Slot {
  readonly status: ContainerStatus;
}

interface Answer {
  readonly holds: boolean;
  readonly reason?: string;
  readonly message?: string;
}

const YES: Answer = { holds: true };
const NO: Answer = { holds: false };

const listOf = (containers: readonly Described[]): string =>
  `[${containers.map(({ member }) => member.name).join(' ')}]`;

function initialized(containers: readonly Described[], phase: Phase): Answer {
  if (phase === 'Succeeded') return { holds: true, reason: 'PodCompleted' };
  if (containers.some(({ member, run }) => member.role === 'app' && run)) return YES;
  const incomplete = containers.filter(
    ({ member, status }) =>
      isInitial(member) && !(member.role === 'init' ? status.ready : status.started),
  );
  if (incomplete.length === 0) return YES;
  const message = `containers with incomplete status: ${listOf(incomplete)}`;
  return { holds: false, reason: 'ContainersNotInitialized', message };
}

function containersReady(pod: Pod, containers: readonly Described[], phase: Phase): Answer {
  if (isTerminal(phase)) {
    return { holds: false, reason: phase === 'Succeeded' ? 'PodCompleted' : 'PodFailed' };
  }
  if (containers.length === 0) return pod.reportedStatus?.ready ? YES : NO;
  const unready = containers.filter(({ member, status }) => isLasting(member) && !status.ready);
  if (unready.length === 0) return YES;
  const message = `containers with unready status: ${listOf(unready)}`;
  return { holds: false, reason: 'ContainersNotReady', message };
}

function gatesOpen(pod: Pod, node: NodeState): Answer {
  if (!node.isLive && pod.reportedStatus?.ready) return YES;
  const open = pod.live.object?.openGates;
  const shut = (pod.spec?.readinessGates ?? []).filter(
    ({ conditionType }) => !open?.includes(conditionType),
  );
  if (shut.length === 0) return YES;
  const message = shut
    .map(({ conditionType }) => `the status of pod readiness gate "${conditionType}" is not "True"`)
    .join(', ');
  return { holds: false, reason: 'ReadinessGatesNotReady', message };
}

/** Exceeding its own storage limit is the pod's fault, and no disruption. */
function disruptionTarget(pod: Pod): Condition | undefined {
  const { disruption, stop } = pod;
  const isOwnFault = disruption?.type === 'pod.evicted' && disruption.resource === undefined;
  if (isOwnFault || disruption?.type === 'pod.rejected') return undefined;
  const cause = disruption ?? (isEndedByShutdown(pod) ? stop : null);
  if (!cause) return undefined;
  return {
    type: 'DisruptionTarget',
    status: 'True',
    reason: 'TerminationByKubelet',
    message: disruption ? disruption.message : SHUTDOWN_MESSAGE,
    lastTransitionTime: apiTime(cause.at),
  };
}

/** These are in a status only while they hold. */
export const RESIZE_CONDITIONS = ['PodResizePending', 'PodResizeInProgress'] as const;

function resizeConditions({ live: { pendingResize, resize }, stop }: Pod): Condition[] {
  if (stop || (!pendingResize && !resize)) return [];
  const states = {
    PodResizePending: pendingResize?.reason && pendingResize,
    PodResizeInProgress: resize && { ...resize, reason: resize.error && 'Error' },
  };
  return RESIZE_CONDITIONS.flatMap((type) => {
    if (!states[type]) return [];
    const { reason, error: message, since } = states[type];
    return { type, status: 'True', reason, message, lastTransitionTime: apiTime(since) };
  });
}

export function conditionsOf(
  pod: Pod,
  containers: readonly Described[],
  phase: Phase,
  node: NodeState,
  at: Micros,
): Condition[] {
  const ofContainers = containersReady(pod, containers, phase);
  const answers = {
    PodReadyToStartContainers: usableSandbox(pod) ? YES : NO,
    Initialized: initialized(containers, phase),
    Ready: ofContainers.holds ? gatesOpen(pod, node) : ofContainers,
    ContainersReady: ofContainers,
    PodScheduled: YES,
  };
  const conditions = POD_CONDITIONS.map((type): Condition => {
    const { holds, reason, message } = answers[type];
    const before = pod.live.conditions.find((condition) => condition.type === type);
    const since = before?.holds === holds ? before.at : at;
    // Evidence does not show when a condition flipped.
    const lastTransitionTime = node.isLive ? apiTime(since) : undefined;
    return { type, status: holds ? 'True' : 'False', reason, message, lastTransitionTime };
  });
  const disrupted = disruptionTarget(pod);
  return [...(disrupted ? [disrupted] : resizeConditions(pod)), ...conditions];
}
