// Follows an in-place resize on a live node: requested, allocated, and actuated part by part.
import type { EventOf, Operation, ResourceRequirements } from '../../events/index.js';
import { isRunning } from '../held-resources.js';
import { impliedBy } from '../lifecycle.js';
import type { LivePod, PodDraft } from '../state.js';

type ResizeFact = EventOf<`resize.${string}` | 'pod.resize-failed' | 'pod.resized'>;

export function applyResizeFact(pod: PodDraft, event: ResizeFact): void {
  const { live } = pod;
  const { pendingResize, resize } = live;
  switch (event.type) {
    case 'resize.requested':
      live.pendingResize = event.sizes ? { sizes: event.sizes, since: event.at } : null;
      break;
    case 'resize.allocated':
      pod.spec = event.spec;
      live.pendingResize = null;
      live.resize = { ...event.from, since: event.at };
      break;
    case 'pod.resized':
      live.resize = null;
      break;
    case 'pod.resize-failed': {
      const { reason, error } = event;
      if (reason === 'Error') live.resize = resize && { ...resize, error };
      else live.pendingResize = pendingResize && { ...pendingResize, reason, error };
      return;
    }
  }
  // A refusal or an error is over once its resize has been done, replaced or withdrawn.
  if (live.pendingResize || live.resize?.error !== undefined) return;
  pod.lastResize =
    event.type === 'pod.resized'
      ? event
      : { type: 'pod.resized', pod: pod.ref, ...impliedBy(event) };
}

function setSize(live: LivePod, name: string, size: ResourceRequirements = {}): void {
  live.resize &&= { ...live.resize, sizes: { ...live.resize.sizes, [name]: size } };
}

/** A new run has the size that was allocated when it was asked for, whenever it turns up. */
export function noteSizeAtCreation({ live, spec }: PodDraft, name: string): void {
  if (!live.resize || !spec) return;
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  setSize(live, name, containers.find((container) => container.name === name)?.resources);
}

export function noteActuated({ live, containers }: PodDraft, done: Operation): void {
  if (done.kind === 'update-cgroup') live.resize &&= { ...live.resize, cgroup: done.limits };
  if (done.kind !== 'update-container') return;
  const isCurrent = containers.some((run) => run.id === done.id && isRunning(run));
  if (isCurrent) setSize(live, done.name, done.resources);
}
