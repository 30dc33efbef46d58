// Applies the facts that concern a pod as a whole.
import type { EventOf, NodeEvent } from '../../events/index.js';
import { isStatic } from '../held-resources.js';
import { impliedBy } from '../lifecycle.js';
import type { PodDraft, PodErrors, PodErrorType } from '../state.js';
import { extend, type Streak } from '../streak.js';
import type { MachineDriver, Outcome } from './driver.js';
import { noteFinished, noteStop, noteTerminated } from './implications.js';
import { applyResizeFact } from './resizes.js';

export type PodFact = EventOf<`pod.${string}` | `mirror.${string}`>;

function describe(pod: PodDraft, event: EventOf<'pod.added' | 'pod.updated'>): void {
  // The API's copy of a static pod is its mirror, so the API is never a static pod's source.
  if (!isStatic(pod)) pod.source = event.source ?? pod.source;
  // A description shows only part of a spec. A Pod from the API always has a restartPolicy.
  const isPartial = event.origin?.program === 'api' && !event.spec?.restartPolicy;
  pod.spec = (isPartial ? pod.spec : null) ?? event.spec ?? pod.spec;
  pod.createdAt ??= event.createdAt ?? null;
  pod.mirrorOf ??= event.mirrorOf ?? null;
  if (event.finalizers) {
    pod.finalizers = event.finalizers;
    pod.finalizersReport = event;
  }
}

/** A repeated delete can only shorten the grace period, still counted from the first request. */
function noteDeletion(pod: PodDraft, event: EventOf<'pod.deletion-requested'>): void {
  const first = pod.deletion;
  if (!first) return void (pod.deletion = event);
  if (event.graceSeconds === undefined && event.by === undefined && !first.origin?.coarse) return;
  const graces = [first.graceSeconds, event.graceSeconds].filter((grace) => grace !== undefined);
  // A dump rounds the time down to the second; a log line of the same request is the better one.
  const cited = first.origin?.coarse && !event.origin?.coarse ? event : first;
  const { by, impersonated, request, eviction } = first.by === undefined ? event : first;
  pod.deletion = {
    ...cited,
    by,
    impersonated,
    request,
    eviction,
    graceSeconds: graces.length > 0 ? Math.min(...graces) : undefined,
  };
}

function noteStatus(pod: PodDraft, event: EventOf<'pod.status-reported'>): void {
  // Most reports give only a part of the status, and a pod keeps its last address in it.
  const ip = pod.reportedStatus?.ip;
  pod.reportedStatus = event.ip === undefined && ip !== undefined ? { ...event, ip } : event;
  if (pod.isLive && pod.mirrorOf === null) return;
  if (event.phase === 'Running') pod.start ??= { type: event.type, ...impliedBy(event) };
  if (event.phase === 'Succeeded' || event.phase === 'Failed') {
    const stamp = { pod: pod.ref, ...impliedBy(event) };
    pod.stop ??= { type: 'pod.teardown-started', reason: 'completed', ...stamp };
  }
}

function noteError<Type extends PodErrorType>(
  errors: { [T in Type]?: Streak<EventOf<T>> },
  type: Type,
  event: EventOf<Type>,
): void {
  errors[type] = extend(errors[type] ?? null, event);
}

/** A kubelet cleans up only after pods that are no longer among its own. */
function noteOrphaned(pod: PodDraft, cause: NodeEvent): void {
  if (pod.removal) return;
  pod.removal = { type: 'pod.removed', pod: pod.ref, ...impliedBy(cause) };
  noteStop(pod, pod.removal);
}

function applyError(driver: MachineDriver, pod: PodDraft, event: EventOf<PodErrorType>): void {
  const errors: PodErrors = pod.errors;
  noteError(errors, event.type, event);
  if (event.type === 'pod.resize-failed') applyResizeFact(pod, event);
  if (event.type === 'pod.cgroup-remove-failed') pod.cgroup = event;
  if (event.type === 'pod.directory-clean-failed') {
    pod.directoryCleaned = null;
    noteOrphaned(pod, event);
    noteTerminated(driver, pod, event);
  }
  if (event.type === 'pod.teardown-waiting') {
    if (event.on === 'cgroup') pod.cgroup = event;
    if (event.on === 'cgroup' || event.on === 'volumes') noteTerminated(driver, pod, event);
  }
}

export function applyPodFact(driver: MachineDriver, pod: PodDraft, event: PodFact): Outcome {
  switch (event.type) {
    case 'pod.seen':
      return 'redundant';
    case 'pod.added':
      pod.addition ??= event;
      describe(pod, event);
      return pod.addition === event ? 'applied' : 'redundant';
    case 'pod.updated':
      describe(pod, event);
      return 'applied';
    case 'pod.deletion-requested':
      noteDeletion(pod, event);
      noteStop(pod, event);
      return 'applied';
    case 'pod.removed':
      if (pod.removal === null || pod.removal.inferred) pod.removal = event;
      noteStop(pod, event);
      return 'applied';
    case 'pod.admitted':
      pod.admission = event;
      return 'applied';
    case 'pod.teardown-started':
    case 'pod.rejected':
    case 'pod.evicted':
    case 'pod.preempted':
      noteStop(pod, event);
      return 'applied';
    case 'pod.terminated':
      noteTerminated(driver, pod, event);
      return 'applied';
    case 'pod.finished':
      noteFinished(driver, pod, event);
      return 'applied';
    case 'pod.directory-cleaned':
      pod.directoryCleaned = event;
      noteOrphaned(pod, event);
      noteFinished(driver, pod, event);
      return 'applied';
    case 'pod.cgroup-created':
      pod.cgroup = event;
      return 'applied';
    case 'pod.cgroup-removed':
      pod.cgroup = null;
      return 'applied';
    case 'pod.status-reported':
      noteStatus(pod, event);
      return 'applied';
    case 'mirror.created':
    case 'mirror.deleted':
      pod.mirror = event;
      return 'applied';
    case 'pod.scheduled':
      pod.binding ??= event;
      return 'applied';
    case 'pod.resized':
      applyResizeFact(pod, event);
      return 'applied';
    case 'pod.scheduling-failed':
    case 'pod.resize-failed':
    case 'pod.start-deferred':
    case 'pod.sync-failed':
    case 'pod.teardown-waiting':
    case 'pod.cgroup-remove-failed':
    case 'pod.directory-clean-failed':
    case 'pod.status-misdirected':
    case 'mirror.create-failed':
      applyError(driver, pod, event);
      return 'applied';
  }
}
