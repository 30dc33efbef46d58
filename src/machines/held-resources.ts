// What a pod still holds on its node.
import { acquires, deviceOf, type Work } from '../events/index.js';
import type { Container, NodeState, Pod, PodContext, Sandbox, Volume } from './state.js';
import { lastAttempt } from './worklog.js';

export const isRunning = (entity: Container | Sandbox | Volume | Pod): boolean =>
  entity.position.state === 'running';

/** Has the pod reached `terminated`, or gone beyond it? */
export const hasTerminated = (pod: Pod): boolean =>
  pod.position.state !== 'pending' && pod.position.state !== 'running';

export const isStatic = (pod: PodContext): boolean =>
  pod.source === 'file' || pod.source === 'http';

export const hasStartInFlight = (pod: PodContext): boolean =>
  pod.live.inFlight.some(({ operation }) => acquires(operation));

/** A failed teardown leaves a mount uncertain, and an uncertain mount counts as held. */
export const mayBeMounted = (volume: Volume): boolean =>
  volume.position.state === 'running' ||
  volume.position.state === 'terminated' ||
  (volume.position.state === 'pending' && volume.mountAttempt !== null);

/** Does its pod still need its device, or might it have it mounted? */
export const holdsDevice = (volume: Volume): boolean =>
  volume.position.state === 'pending' || mayBeMounted(volume);

export const isUnstaging = ({ position: { substate } }: Volume): boolean =>
  substate === 'unstaging' || substate === 'unstage-failing';

/** Is an operation on that device under way, or in doubt? */
export function isDeviceBusy(node: NodeState, uniqueName: string): boolean {
  for (const { operation } of node.live.operations.values()) {
    if (deviceOf(operation) === uniqueName) return true;
  }
  return false;
}

/** After a start nobody knows whether the machine was rebooted, so the work is done once more. */
export function isDoneSinceStart(pod: Pod, work: Work, node: NodeState): boolean {
  const attempt = lastAttempt(pod.live, work);
  return attempt?.failures === 0 && attempt.at > (node.lastStart?.at ?? 0);
}

/** Is it dead or alive with no word that its network was released? */
export const mayHoldNetwork = ({ position }: Sandbox): boolean =>
  position.state === 'running' || position.state === 'terminated';

/** A kubelet logs no release that succeeds, so a failure stands until it goes on to the next step. */
export function isTeardownFailing(pod: PodContext, sandbox: Sandbox): boolean {
  const failures = sandbox.teardownFailures;
  if (!failures || !mayHoldNetwork(sandbox)) return false;
  return pod.isLive || (pod.termination?.at ?? 0) <= failures.last.at;
}
