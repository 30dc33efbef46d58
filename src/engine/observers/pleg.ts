// Compares a listing of the runtime with what is known, and records the differences (PLEG).
import { podKey, type Fact, type PodKey, type PodRef } from '../../events/index.js';
import { isRunning, type Container, type Pod } from '../../machines/index.js';
import type { Core } from '../core.js';
import type { RuntimeContainer, RuntimeListing, RuntimeSandbox } from '../ports.js';
import { exitFact, VANISHED } from './outcomes.js';
import type { Wiring } from './poll.js';
import { lastKnownAt, withTapeTimes } from './runtime-times.js';

export interface PodListing {
  readonly sandboxes: RuntimeSandbox[];
  readonly containers: RuntimeContainer[];
}

export const EMPTY_LISTING: RuntimeListing = { sandboxes: [], containers: [] };

export function byPod(listing: RuntimeListing): Map<PodKey, PodListing> {
  const pods = new Map<PodKey, PodListing>();
  const listingOf = (pod: PodRef): PodListing => {
    const key = podKey(pod);
    let podListing = pods.get(key);
    if (!podListing) pods.set(key, (podListing = { sandboxes: [], containers: [] }));
    return podListing;
  };
  for (const sandbox of listing.sandboxes) listingOf(sandbox.pod).sandboxes.push(sandbox);
  for (const container of listing.containers) listingOf(container.pod).containers.push(container);
  return pods;
}

const byAttempt = (a: { attempt: number }, b: { attempt: number }): number => a.attempt - b.attempt;

/** A container only ever moves forward, so this is safe however old the listing is. */
function catchUp(
  wiring: Wiring,
  pod: PodRef,
  run: Container,
  listed: RuntimeContainer,
  adopted?: true,
): void {
  const { id, name, state, exit = VANISHED } = listed;
  if (state === 'created' || run.position.state === 'deleted') return;
  const notBefore = adopted ? -Infinity : lastKnownAt(run);
  const record = (fact: Fact) => wiring.core.record(withTapeTimes(fact, notBefore, wiring));
  if (run.position.state === 'pending') {
    const startedAt = listed.startedAt ? Math.round(listed.startedAt) : undefined;
    if (exit.reason === 'StartError') record({ type: 'container.start-failed', pod, id, name });
    else record({ type: 'container.started', pod, id, name, startedAt, adopted });
  }
  if (state === 'exited' && !run.exit) record(exitFact(pod, id, name, exit));
  // The runtime cannot tell whether it runs, and stopping it is the only way to be sure.
  if (state === 'unknown' && isRunning(run) && !run.stopRequest) {
    record({ type: 'container.stop-requested', pod, id, name });
  }
}

function adoptSandbox(core: Core, pod: PodRef, listed: RuntimeSandbox): void {
  const { id, attempt, ip, hostNetwork, ready } = listed;
  const next = core.node.pods.get(podKey(pod))?.sandboxes.findLast((known) => known.id === null);
  const failure = next?.attempt === attempt ? next.createFailures?.last : undefined;
  // A runtime keeps a sandbox that it failed to create only if it could not undo the network.
  if (failure && !ready) {
    const { error, cause } = failure;
    return core.record({ type: 'sandbox.rollback-failed', pod, id, attempt, error, cause });
  }
  core.record({ type: 'sandbox.started', pod, id, attempt, ip, hostNetwork });
}

function adopt(wiring: Wiring, pod: PodRef, known: Pod | undefined, listed: RuntimeListing): void {
  const { core } = wiring;
  const sandboxes = listed.sandboxes.filter(
    ({ id }) => !known?.sandboxes.some((one) => one.id === id),
  );
  for (const sandbox of sandboxes.sort(byAttempt)) adoptSandbox(core, pod, sandbox);

  const containers = listed.containers.filter(
    ({ id }) => !known?.containers.some((run) => run.id === id),
  );
  for (const container of containers.sort(byAttempt)) {
    const { id, name, attempt, sandboxId, image, imageRef } = container;
    core.record({ type: 'container.created', pod, id, name, attempt, sandboxId, image, imageRef });
    const run = core.node.pods.get(podKey(pod))?.containers.find((each) => each.id === id);
    if (run) catchUp(wiring, pod, run, container, true);
  }
}

/** Is a sandbox that should be ready not listed so? */
export const missesSandbox = ({ sandboxes }: Pod, listed: RuntimeListing): boolean =>
  sandboxes.some(
    (known) =>
      isRunning(known) && !listed.sandboxes.some(({ id, ready }) => id === known.id && ready),
  );

function noteLosses(
  core: Core,
  { ref: pod, containers, sandboxes }: Pod,
  listed: RuntimeListing,
): void {
  for (const run of [...containers]) {
    const { id, name, position } = run;
    if (!id || position.state === 'deleted' || listed.containers.some((one) => one.id === id))
      continue;
    if (isRunning(run)) core.record(exitFact(pod, id, name ?? '', VANISHED));
    core.record({ type: 'container.removed', pod, id, name: name ?? undefined });
  }
  for (const sandbox of [...sandboxes]) {
    const { id, position } = sandbox;
    if (!id || position.state === 'deleted') continue;
    const found = listed.sandboxes.find((one) => one.id === id);
    if (isRunning(sandbox) && !found?.ready) core.record({ type: 'sandbox.exited', pod, id });
    if (!found) core.record({ type: 'sandbox.removed', pod, id });
  }
}

/**
 * Only a `current` listing, one that no operation on the pod has overlapped, can show that
 * something is new or gone. Any other might predate a creation or a removal that is already known.
 */
export function comparePod(
  wiring: Wiring,
  key: PodKey,
  listed: RuntimeListing,
  isCurrent: boolean,
): void {
  const { core } = wiring;
  const known = core.node.pods.get(key);
  for (const container of listed.containers) {
    const run = known?.containers.find(({ id }) => id === container.id);
    if (known && run) catchUp(wiring, known.ref, run, container);
  }
  const label = (listed.sandboxes[0] ?? listed.containers[0])?.pod;
  const labelled = label && { uid: label.uid, namespace: label.namespace, name: label.name };
  const ref = known?.ref.name === undefined ? (labelled ?? known?.ref) : known.ref;
  // Like the kubelet, leave alone what has no pod's UID on it.
  if (!isCurrent || ref?.uid === undefined) return;
  adopt(wiring, ref, known, listed);
  const pod = core.node.pods.get(key);
  if (pod) noteLosses(core, pod, listed);
}
