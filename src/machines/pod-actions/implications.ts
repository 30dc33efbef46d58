// What one entity's progress proves about the others. Each of these is a physical necessity or the
// kubelet's own word, and each move that it makes is marked as inferred.
import type { EventOf, NodeEvent, Stamp } from '../../events/index.js';
import { containerLifecycle } from '../container.js';
import { isRunning, mayBeMounted } from '../held-resources.js';
import { impliedBy, signalOf, type Input } from '../lifecycle.js';
import { sandboxLifecycle } from '../sandbox.js';
import { recent } from '../recent-parts.js';
import type { Container, PodDraft, StopCause } from '../state.js';
import { volumeLifecycle } from '../volume.js';
import type { MachineDriver } from './driver.js';

/** Nothing of a pod starts before its volumes are mounted, though verbosity 0 does not say so. */
export function noteVolumesInUse(driver: MachineDriver, pod: PodDraft, cause: Stamp): void {
  if (pod.isLive) return;
  for (const volume of pod.volumes) {
    if (volume.position.state !== 'pending') continue;
    const mounted = { type: 'volume.mounted', pod: pod.ref, ...impliedBy(cause) } as const;
    driver.send(volumeLifecycle, volume, mounted);
  }
}

/** That container has run, at this time or, if the sign is inferred, at some time before. */
export function noteContainerRan(pod: PodDraft, name: string | null, sign: Input): void {
  const isInit = pod.spec?.initContainers?.some((container) => container.name === name);
  if (!isInit) pod.start ??= sign;
}

const isDisruption = (cause: StopCause): cause is NonNullable<PodDraft['disruption']> =>
  cause.type === 'pod.rejected' || cause.type === 'pod.evicted' || cause.type === 'pod.preempted';

export function noteStop(pod: PodDraft, cause: StopCause): void {
  const { stop, disruption } = pod;
  if (stop === null || (stop.inferred && !cause.inferred)) pod.stop = cause;
  if (!isDisruption(cause) || (disruption?.type ?? cause.type) !== cause.type) return;
  // Sources report one disruption in turn; a later one may add the details that the first lacked.
  pod.disruption = { ...cause, ...disruption, message: disruption?.message ?? cause.message };
}

/**
 * A container has one run at a time. Where no exit is reported, as in Events, only a back-off or a
 * start after a kill shows that the run before has ended.
 */
export function noteEarlierRunEnded(
  driver: MachineDriver,
  pod: PodDraft,
  event: EventOf<'container.started' | 'container.backed-off'>,
): void {
  if (pod.isLive || event.name === undefined) return;
  for (const run of recent(pod.containers)) {
    if (run.id !== null || run.name !== event.name || !isRunning(run)) continue;
    if (event.type === 'container.started' && run.position.substate === 'active') continue;
    const exit = { type: 'container.exited', pod: pod.ref, ...impliedBy(event) } as const;
    driver.send(containerLifecycle, run, exit);
  }
}

/** Likewise a run that was being killed, or was only ever glimpsed, has ended once the next runs. */
export function noteRunReplaced(driver: MachineDriver, pod: PodDraft, next: Container): void {
  if (pod.isLive || next.name === null || next.id === null) return;
  for (const run of recent(pod.containers)) {
    if (run === next) return;
    const { substate } = run.position;
    const isOver = substate === 'stopping' || (substate === 'active' && run.start?.inferred);
    if (run.name !== next.name || run.id === null || !isOver) continue;
    const exit = { type: 'container.exited', pod: pod.ref, ...impliedBy(next.entered) } as const;
    driver.send(containerLifecycle, run, exit);
  }
}

/** A run that was only taken to have ended with its pod has started. */
export function noteLateStart(
  driver: MachineDriver,
  pod: PodDraft,
  run: Container,
  start: NodeEvent,
): void {
  const wasGivenUp = !run.start && run.entered.type.startsWith('pod.');
  if (pod.isLive || !wasGivenUp || pod.termination) return;
  driver.send(containerLifecycle, run, signalOf('start.revealed', start));
}

/** The node has stopped the pod's containers. */
export function noteTerminated(driver: MachineDriver, pod: PodDraft, cause: NodeEvent): void {
  pod.termination ??= cause;
  const stamp = { pod: pod.ref, ...impliedBy(cause) };
  pod.stop ??= { type: 'pod.teardown-started', ...stamp };
  // A live node may have found a container since it asked for the pod's directory to be removed.
  if (pod.isLive) return;
  for (const run of recent(pod.containers)) {
    if (isRunning(run))
      driver.send(containerLifecycle, run, { type: 'container.exited', ...stamp });
  }
}

/** The node says that nothing of the pod runs or is mounted. It says nothing of the network. */
export function noteFinished(
  driver: MachineDriver,
  pod: PodDraft,
  cause: EventOf<'pod.finished' | 'pod.directory-cleaned'>,
): void {
  noteTerminated(driver, pod, cause);
  pod.finish ??= cause;
  if (pod.isLive) return;
  pod.cgroup = null;
  const stamp = { pod: pod.ref, ...impliedBy(cause) };
  for (const sandbox of recent(pod.sandboxes).filter(isRunning)) {
    driver.send(sandboxLifecycle, sandbox, { type: 'pod.stopping', ...stamp });
    driver.send(sandboxLifecycle, sandbox, { type: 'sandbox.exited', ...stamp });
  }
  for (const volume of pod.volumes.filter(mayBeMounted)) {
    driver.send(volumeLifecycle, volume, { type: 'volume.unmounted', ...stamp });
  }
}
