// The part of the state that only live tapes fill.
import { podKey, type EventOf, type NodeEvent } from '../events/index.js';
import type { NodeState, Pod } from './state.js';

type Started = EventOf<'operation.started'>;

export interface LivePod {
  /** Operations on this pod that have started and whose outcome is not yet known. */
  inFlight: readonly Started[];
}

export interface LiveNode {
  readonly inFlight: Map<number, Started>;
}

const NONE: readonly Started[] = [];
export const newLivePod = (): LivePod => ({ inFlight: NONE });
export const newLiveNode = (): LiveNode => ({ inFlight: new Map() });

/** Applies a live fact, and returns the pod that it touched. */
export function applyLiveFact(state: NodeState, event: NodeEvent): Pod | undefined {
  if (event.type !== 'operation.started' && event.type !== 'operation.finished') return undefined;
  const { inFlight } = state.live;
  const started = event.type === 'operation.started' ? event : inFlight.get(event.operationId);
  const pod = started && state.pods.get(podKey(started.operation.pod));
  if (event.type === 'operation.started') {
    inFlight.set(event.operationId, event);
    if (pod) pod.live.inFlight = [...pod.live.inFlight, event];
  } else {
    inFlight.delete(event.operationId);
    if (pod) pod.live.inFlight = pod.live.inFlight.filter((other) => other !== started);
  }
  return pod;
}
