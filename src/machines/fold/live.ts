// Applies the facts that only a live tape holds of a node.
import { podKey } from '../../events/index.js';
import type { Crossing, EventOf, Micros, NodeEvent, Operation } from '../../events/index.js';
import type { LiveNode, NodeState, Pod } from '../state.js';
import { crossingsAfter, pressureOf } from '../thresholds.js';
import { isStillInDoubt, noteEnd, type OperationEnd } from '../worklog.js';
import { noteStaging } from './devices.js';

const NONE = [] as const;

export const newLiveNode = (): LiveNode => ({
  inFlight: NONE,
  attempts: NONE,
  config: null,
  registration: null,
  operations: new Map(),
  inDoubtOperations: new Map(),
  lastOperationId: 0,
  devices: new Map(),
  burstableCpuShares: null,
  sample: null,
  crossings: NONE,
  relievedAt: {},
  imageSurvey: null,
  shutdown: null,
});

export const podOfOperation = (node: NodeState, operation: Operation): Pod | undefined =>
  'pod' in operation ? node.pods.get(podKey(operation.pod)) : undefined;

function start(node: NodeState, event: EventOf<'operation.started'>): Pod | undefined {
  const { live } = node;
  const pod = podOfOperation(node, event.operation);
  if (!pod) live.inFlight = [...live.inFlight, event];
  live.operations.set(event.operationId, event);
  noteStaging(node, event.operation, false);
  live.lastOperationId = Math.max(live.lastOperationId, event.operationId);
  return pod;
}

function finish(node: NodeState, end: OperationEnd): Pod | undefined {
  const { live } = node;
  const operation = live.operations.get(end.operationId)?.operation;
  if (!operation) return undefined;
  noteEnd(live, end);
  const succeeded = end.type === 'operation.finished' && end.outcome === 'succeeded';
  if (succeeded && operation.kind === 'weigh-qos-cgroups') {
    live.burstableCpuShares = operation.burstableCpuShares;
  }
  if (succeeded) noteStaging(node, operation, true);
  if (isStillInDoubt(end)) {
    live.inDoubtOperations.set(end.operationId, end);
  } else {
    live.inDoubtOperations.delete(end.operationId);
    live.operations.delete(end.operationId);
  }
  return podOfOperation(node, operation);
}

function setCrossings(node: LiveNode, crossings: readonly Crossing[], at: Micros): void {
  for (const { threshold } of node.crossings) {
    const signal = node.config?.evictionThresholds[threshold]?.signal;
    if (signal) node.relievedAt = { ...node.relievedAt, [pressureOf(signal)]: at };
  }
  node.crossings = crossings;
}

function configure(node: LiveNode, { config, at }: EventOf<'engine.configured'>): void {
  const [before, after] = [node.config?.evictionThresholds, config.evictionThresholds];
  if (JSON.stringify(before) !== JSON.stringify(after)) setCrossings(node, NONE, at);
  node.config = config;
}

function restore(live: LiveNode, memory: EventOf<'memory.restored'>): void {
  live.attempts = memory.attempts;
  live.lastOperationId = memory.lastOperationId ?? live.lastOperationId;
  live.burstableCpuShares = memory.burstableCpuShares ?? null;
  live.crossings = memory.crossings ?? NONE;
  live.relievedAt = memory.relievedAt ?? {};
}

/** Applies the node's share of a live fact, and returns the pod that it is about. */
export function applyLiveFact(node: NodeState, event: NodeEvent): Pod | undefined {
  const { live } = node;
  if ('pod' in event && event.pod) return node.pods.get(podKey(event.pod));
  switch (event.type) {
    case 'operation.started':
      return start(node, event);
    case 'operation.finished':
    case 'operation.settled':
      return finish(node, event);
    case 'memory.restored':
      restore(live, event);
      break;
    case 'engine.configured':
      configure(live, event);
      break;
    case 'registration.changed':
      live.registration = event;
      break;
    case 'resources.sampled':
      live.sample = event;
      setCrossings(live, crossingsAfter(live, event.signals, event.at), event.at);
      break;
    case 'shutdown.advanced':
      live.shutdown &&= { ...live.shutdown, stage: event };
      break;
    case 'images.surveyed':
      live.imageSurvey = event;
      live.attempts = live.attempts.filter(({ key }) => !key.startsWith('remove-image/'));
      break;
    default:
  }
  return undefined;
}
