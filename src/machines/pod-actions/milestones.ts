// The moments of a pod's life that its machines pass through without keeping, for timing its steps.
import { isFromApi, type NodeEvent } from '../../events/index.js';
import type { PodDraft } from '../state.js';

/** Enough for a pod of twenty containers. Past it, their steps go untimed. */
const MILESTONES_MAX = 96;

function isMilestone(pod: PodDraft, event: NodeEvent): boolean {
  switch (event.type) {
    case 'pod.added':
    case 'volume.requested':
      return !isFromApi(event);
    case 'sandbox.requested':
      // A kubelet says "No sandbox" before it waits for the volumes.
      return event.origin?.program !== 'kubelet';
    case 'container.pull-started':
    case 'container.pulled':
    case 'container.created':
      return true;
    case 'container.probe-settled':
      return event.probe === 'readiness' && event.passed;
    case 'pod.status-reported':
      return event.startUp !== undefined;
    case 'volume.unmount-started':
    case 'pod.cgroup-removed':
      return pod.stop !== null;
    default:
      return false;
  }
}

function subjectOf(event: NodeEvent): string | undefined {
  if (event.type === 'pod.status-reported') {
    return `${event.origin?.program ?? ''} ${event.startUp?.readyAt === undefined}`;
  }
  return event.type.startsWith('container.') && 'name' in event ? event.name : undefined;
}

/** Keeps the first of each kind, and of a container's kinds the first for each container. */
export function noteMilestone(pod: PodDraft, event: NodeEvent): void {
  const { milestones } = pod;
  if (!isMilestone(pod, event) || milestones.length >= MILESTONES_MAX) return;
  const isSame = (earlier: NodeEvent): boolean =>
    earlier.type === event.type && subjectOf(earlier) === subjectOf(event);
  if (!milestones.some(isSame)) pod.milestones = [...milestones, event];
}
