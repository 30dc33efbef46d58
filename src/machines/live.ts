// The part of the state that only live tapes fill.
import { podKey } from '../events/index.js';
import type {
  Attempt,
  ConditionChange,
  Crossing,
  EventOf,
  Micros,
  NodeConfig,
  NodeEvent,
  Restart,
} from '../events/index.js';
import type { NodeState, Pod } from './state.js';

type Started = EventOf<'operation.started'>;

/** The work of one pod, or the node's own. */
export interface Worklog {
  /** Operations that have started and whose outcome is not yet known. */
  inFlight: readonly Started[];
  /** Work that is failing, and work whose success no other fact shows. */
  attempts: readonly Attempt[];
}

export interface LivePod extends Worklog {
  object: EventOf<'object.read'> | null;
  restarts: readonly Restart[];
  conditions: readonly ConditionChange[];
  /** Of the status that the API server is known to hold. */
  statusDigest: number | null;
}

export interface LiveNode extends Worklog {
  config: NodeConfig | null;
  registration: EventOf<'registration.changed'> | null;
  /** Every operation in flight, the pods' included. */
  readonly operations: Map<number, Started>;
  /** Those of them that have ended in doubt. */
  readonly doubts: Map<number, EventOf<'operation.finished'>>;
  lastOperationId: number;
  burstableCpuShares: number | null;
  sample: EventOf<'resources.sampled'> | null;
  /** The eviction thresholds that are crossed, by their index in the configuration. */
  crossings: readonly Crossing[];
  /** For each kind of pressure, when its last threshold stopped being crossed. */
  relievedAt: Readonly<Record<string, Micros>>;
  imageSurvey: EventOf<'images.surveyed'> | null;
}

const NONE = [] as const;

export const newLivePod = (): LivePod => ({
  inFlight: NONE,
  attempts: NONE,
  object: null,
  restarts: NONE,
  conditions: NONE,
  statusDigest: null,
});

export const newLiveNode = (): LiveNode => ({
  inFlight: NONE,
  attempts: NONE,
  config: null,
  registration: null,
  operations: new Map(),
  doubts: new Map(),
  lastOperationId: 0,
  burstableCpuShares: null,
  sample: null,
  crossings: NONE,
  relievedAt: {},
  imageSurvey: null,
});

/** Applies a live fact, and returns the pod that it touched. */
export function applyLiveFact(state: NodeState, event: NodeEvent): Pod | undefined {
  if (event.type !== 'operation.started' && event.type !== 'operation.finished') return undefined;
  const { operations } = state.live;
  const started = event.type === 'operation.started' ? event : operations.get(event.operationId);
  const pod =
    started && 'pod' in started.operation
      ? state.pods.get(podKey(started.operation.pod))
      : undefined;
  if (event.type === 'operation.started') {
    operations.set(event.operationId, event);
    if (pod) pod.live.inFlight = [...pod.live.inFlight, event];
  } else {
    operations.delete(event.operationId);
    if (pod) pod.live.inFlight = pod.live.inFlight.filter((other) => other !== started);
  }
  return pod;
}
