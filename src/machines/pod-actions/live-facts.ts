// Applies the facts that only a live tape holds of a pod: its operations, and the node's listings.
import { limitsKey, POD_CONDITIONS } from '../../events/index.js';
import type { EventOf, Micros, NodeEvent, Operation, OperationOf } from '../../events/index.js';
import type { LivePod, PodDraft } from '../state.js';
import { noteEnd, type OperationEnd } from '../worklog.js';
import { applyResizeFact, noteActuated, noteSizeAtCreation } from './resizes.js';

function noteConditions(live: LivePod, write: OperationOf<'write-status'>, at: Micros): void {
  live.conditions = POD_CONDITIONS.map((type) => {
    const holds = write.trueConditions.includes(type);
    const before = live.conditions.find((condition) => condition.type === type);
    return before?.holds === holds ? before : { type, holds, at };
  });
}

function start(pod: PodDraft, event: EventOf<'operation.started'>): void {
  const { live } = pod;
  const { operation } = event;
  live.inFlight = [...live.inFlight, event];
  if (live.hold?.operation === operation.kind) live.hold = null;
  if (operation.kind === 'create-container') noteSizeAtCreation(pod, operation.name);
  if (operation.kind !== 'write-status') return;
  noteConditions(live, operation, event.at);
  live.statusDigest = null;
}

/** A restart whose reply was lost still counts towards the back-off. */
const wasCreatedAfterAll = ({ containers }: PodDraft, operation: Operation): boolean =>
  operation.kind === 'create-container' &&
  containers.some(
    ({ id, name, attempt }) =>
      id !== null && name === operation.name && attempt === operation.attempt,
  );

function finish(pod: PodDraft, end: OperationEnd): void {
  const { live } = pod;
  const operation = noteEnd(live, end);
  if (!operation) return;
  const succeeded =
    end.type === 'operation.finished'
      ? end.outcome === 'succeeded'
      : wasCreatedAfterAll(pod, operation);
  if (!succeeded) return;
  noteActuated(pod, operation);
  if (operation.kind === 'write-status') {
    live.statusDigest = operation.digest;
    live.hasStatusDrifted = false;
  }
  if (operation.kind === 'create-container') {
    const { name, streak, limits } = operation;
    const others = live.restarts.filter((restart) => restart.name !== name);
    live.restarts = streak > 0 ? [...others, { name, streak, limits: limitsKey(limits) }] : others;
  }
}

export function applyLivePodFact(pod: PodDraft, event: NodeEvent): void {
  const { live } = pod;
  switch (event.type) {
    case 'node.started':
      pod.listed = [];
      break;
    case 'node.listed':
      if (!pod.listed.includes(event.inventory)) pod.listed = [...pod.listed, event.inventory];
      break;
    case 'operation.started':
      start(pod, event);
      break;
    case 'operation.finished':
    case 'operation.settled':
      finish(pod, event);
      break;
    case 'object.read':
      live.object = event;
      break;
    case 'status.drifted':
      live.statusDigest = null;
      live.hasStatusDrifted = true;
      break;
    case 'policy.blocked':
      live.hold = event;
      break;
    case 'resize.requested':
    case 'resize.allocated':
      applyResizeFact(pod, event);
      break;
    case 'memory.restored':
      live.attempts = event.attempts;
      live.restarts = event.restarts ?? [];
      live.conditions = event.conditions ?? [];
      live.statusDigest = event.statusDigest ?? null;
      live.pendingResize = event.pendingResize ?? null;
      live.resize = event.resize ?? null;
      break;
    default:
  }
}
