// The pod machine's actions: they keep its context, and pass facts on to its parts' machines.
import { speaksForApi, type EventOf, type NodeEvent } from '../../events/index.js';
import { containerLifecycle } from '../container.js';
import { familyOf, isIn } from '../families.js';
import { signalOf } from '../lifecycle.js';
import { sandboxLifecycle } from '../sandbox.js';
import { recent } from '../recent-parts.js';
import type { PodDraft } from '../state.js';
import { volumeLifecycle } from '../volume.js';
import { applyContainerFact } from './containers.js';
import type { MachineDriver, Outcome } from './driver.js';
import { applyLivePodFact } from './live-facts.js';
import { noteMilestone } from './milestones.js';
import { applyPodFact } from './pod-facts.js';
import { applySandboxFact } from './sandboxes.js';
import { applyVolumeFact } from './volumes.js';

export type PodAction = (driver: MachineDriver, pod: PodDraft, event: NodeEvent) => unknown;

type PodOrPartFact = EventOf<`${'pod' | 'mirror' | 'container' | 'sandbox' | 'volume'}.${string}`>;

const POD_FAMILIES = new Set(['pod', 'mirror', 'container', 'sandbox', 'volume']);

/** Is it about a pod or one of its parts, in the vocabulary that logs share with live tapes? */
export const isPodFact = (event: NodeEvent): event is PodOrPartFact =>
  POD_FAMILIES.has(familyOf(event));

function noteReporter(pod: PodDraft, event: PodOrPartFact): void {
  if (pod.ref.name === undefined && event.pod.name !== undefined) pod.ref = event.pod;
  const program = event.origin?.program;
  if (!speaksForApi(program)) pod.lastSeenOnNode = event;
  const showsApiContact =
    program === 'audit'
      ? event.type === 'pod.finished'
      : program === 'kubelet' && 'source' in event && event.source === 'api';
  if (showsApiContact) pod.lastApiContact = event;
}

function route(driver: MachineDriver, pod: PodDraft, event: PodOrPartFact): Outcome {
  if (isIn(event, 'container')) return applyContainerFact(driver, pod, event);
  if (isIn(event, 'sandbox')) return applySandboxFact(driver, pod, event);
  if (isIn(event, 'volume')) return applyVolumeFact(driver, pod, event);
  return applyPodFact(driver, pod, event);
}

export function applyFact(driver: MachineDriver, pod: PodDraft, event: NodeEvent): Outcome {
  if (!isPodFact(event)) {
    applyLivePodFact(pod, event);
    return 'applied';
  }
  noteReporter(pod, event);
  noteMilestone(pod, event);
  const outcome = route(driver, pod, event);
  if (pod.stop === null) return outcome;
  // From here on a sandbox's death is no loss.
  for (const sandbox of recent(pod.sandboxes)) {
    if (sandbox.position.substate !== 'ready') continue;
    driver.send(sandboxLifecycle, sandbox, signalOf('pod.stopping', event));
  }
  return outcome;
}

export const stopParts: PodAction = (driver, pod, event) => {
  const stopped = signalOf('pod.stopped', event);
  for (const run of pod.containers) driver.send(containerLifecycle, run, stopped);
  for (const sandbox of pod.sandboxes) driver.send(sandboxLifecycle, sandbox, stopped);
  for (const volume of pod.volumes) {
    // The engine undoes a mount that failed, in case it half happened. A kubelet just drops it.
    if (!pod.isLive && volume.mountFailures) {
      driver.send(volumeLifecycle, volume, signalOf('mount.abandoned', event));
    }
    driver.send(volumeLifecycle, volume, stopped);
  }
};

export const releaseContainers: PodAction = (driver, pod, event) => {
  const released = signalOf('pod.volumes-released', event);
  for (const run of pod.containers) driver.send(containerLifecycle, run, released);
};
