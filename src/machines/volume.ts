// One volume of one pod. It is `running` while mounted, and `terminated` once it is unwanted but
// may still be mounted. A claim's device is attached and staged before that, and unstaged after it.
import { assign, setup } from 'xstate';
import { isEcho } from '../events/error-kinds.js';
import type { EventOf } from '../events/index.js';
import { defineLifecycle, impliedBy } from './lifecycle.js';
import type { Guards, Lifecycle, Signal, Updates } from './lifecycle.js';
import { extend, type Streak } from './streak.js';

export type VolumeFact = EventOf<`volume.${string}`>;
export type VolumeInput = VolumeFact | Signal<'pod.stopped' | 'mount.abandoned'>;

export interface VolumeContext {
  readonly resolution: EventOf<'volume.resolved'> | null;
  /** Of every stage up to the mount. */
  readonly mountFailures: Streak<EventOf<'volume.mount-failed'>> | null;
  readonly attachment: EventOf<'volume.attached'> | null;
  readonly stage: EventOf<'volume.staged'> | null;
  /** The first sign that the mount itself was tried, from when it may have half happened. */
  readonly mountAttempt: EventOf<'volume.mount-started' | 'volume.mount-failed'> | null;
  readonly mount: EventOf<'volume.mounted'> | null;
  readonly unmountFailures: Streak<EventOf<'volume.unmount-failed'>> | null;
  readonly unmount: EventOf<'volume.unmounted' | 'volume.detached'> | null;
  readonly unstageFailures: Streak<EventOf<'volume.unstage-failed'>> | null;
  /** What ended the unstaging. */
  readonly unstage: EventOf<'volume.unstaged' | 'volume.detached'> | null;
}

const initialContext = (): VolumeContext => ({
  resolution: null,
  mountFailures: null,
  attachment: null,
  stage: null,
  mountAttempt: null,
  mount: null,
  unmountFailures: null,
  unmount: null,
  unstageFailures: null,
  unstage: null,
});

export type MountStage = 'claim' | 'attach' | 'stage' | 'mount';

export function failedStageOf(failure: EventOf<'volume.mount-failed'>): MountStage {
  if (failure.claiming) return 'claim';
  if (failure.attaching) return 'attach';
  return failure.staging ? 'stage' : 'mount';
}

const failsAt =
  (stage: MountStage) =>
  ({ event }: { readonly event: VolumeInput }): boolean =>
    event.type === 'volume.mount-failed' && failedStageOf(event) === stage;

const guards = {
  whileClaiming: failsAt('claim'),
  whileAttaching: failsAt('attach'),
  whileStaging: failsAt('stage'),
  /** The kubelet gave up waiting, which says nothing of the stage. */
  onlyTimedOut: ({ event }) =>
    event.type === 'volume.mount-failed' && failedStageOf(event) === 'mount' && isEcho(event.error),
  wasMountTried: ({ context }) => context.mountAttempt !== null,
} satisfies Guards<VolumeContext, VolumeInput>;

const updates = {
  noteResolution: ({ event }) => (event.type === 'volume.resolved' ? { resolution: event } : {}),
  noteMountFailure: ({ context: { mountFailures }, event }) => {
    if (event.type !== 'volume.mount-failed') return {};
    // Timeouts under a claim's other name only stood in for the failures that have now begun.
    const earlier = mountFailures?.telling;
    const stoodIn =
      earlier && isEcho(earlier.error) && earlier.name !== event.name && !isEcho(event.error);
    return { mountFailures: extend(stoodIn ? null : mountFailures, event) };
  },
  noteAttachment: ({ event }) => (event.type === 'volume.attached' ? { attachment: event } : {}),
  noteStage: ({ event }) => (event.type === 'volume.staged' ? { stage: event } : {}),
  noteMountAttempt: ({ context, event }) =>
    event.type === 'volume.mount-started' || event.type === 'volume.mount-failed'
      ? { mountAttempt: context.mountAttempt ?? event }
      : {},
  noteMount: ({ event }) =>
    event.type === 'volume.mounted' ? { mount: event, unmount: null } : {},
  noteUnmountFailure: ({ context, event }) =>
    event.type === 'volume.unmount-failed'
      ? { unmountFailures: extend(context.unmountFailures, event), unmount: null }
      : {},
  noteUnmount: ({ event }) =>
    event.type === 'volume.unmounted' || event.type === 'volume.detached' ? { unmount: event } : {},
  noteUnstageFailure: ({ context, event }) =>
    event.type === 'volume.unstage-failed'
      ? { unstageFailures: extend(context.unstageFailures, event), unstage: null }
      : {},
  noteUnstage: ({ context, event }) =>
    event.type === 'volume.unstaged' || event.type === 'volume.detached'
      ? { unstage: context.unstage ?? event }
      : {},
} satisfies Updates<VolumeContext, VolumeInput>;

const resolved = { actions: 'noteResolution' } as const;
const wantedAgain = { ...resolved, target: '#volume.pending.wanted' } as const;
const attached = { target: 'attached', actions: 'noteAttachment' } as const;
const staged = { target: 'staged', actions: 'noteStage' } as const;
const mounting = { target: 'mounting', actions: 'noteMountAttempt' } as const;
const mounted = { target: '#volume.running.mounted', actions: 'noteMount' } as const;
const stillFailing = { guard: 'onlyTimedOut', actions: 'noteMountFailure' } as const;
const unmountFailed = {
  target: '#volume.terminated.unmount-failing',
  actions: 'noteUnmountFailure',
} as const;

const unstageFailed = {
  target: '#volume.volumes-cleaned.unstage-failing',
  actions: 'noteUnstageFailure',
} as const;
/** A kubelet's line names no pod, so it may be taken for one that has yet to let go. */
const unstagedForAnother = {
  'volume.unstage-failed': { actions: 'noteUnstageFailure' },
  'volume.unstaged': { actions: 'noteUnstage' },
} as const;

export const volumeMachine = setup({
  types: {} as { context: VolumeContext; events: VolumeInput },
  guards,
  actions: {
    noteResolution: assign(updates.noteResolution),
    noteMountFailure: assign(updates.noteMountFailure),
    noteAttachment: assign(updates.noteAttachment),
    noteStage: assign(updates.noteStage),
    noteMountAttempt: assign(updates.noteMountAttempt),
    noteMount: assign(updates.noteMount),
    noteUnmountFailure: assign(updates.noteUnmountFailure),
    noteUnmount: assign(updates.noteUnmount),
    noteUnstageFailure: assign(updates.noteUnstageFailure),
    noteUnstage: assign(updates.noteUnstage),
  },
}).createMachine({
  id: 'volume',
  context: initialContext,
  initial: 'pending',
  states: {
    // A stage that fails stays failing through its retries, until it or a later one has worked.
    pending: {
      initial: 'wanted',
      states: {
        wanted: {
          on: {
            'volume.mount-failed': {
              guard: 'onlyTimedOut',
              target: 'overdue',
              actions: ['noteMountFailure', 'noteMountAttempt'],
            },
            'volume.attach-started': 'attaching',
            'volume.stage-started': 'staging',
            'volume.staged': staged,
            'volume.mount-started': mounting,
          },
        },
        // A kubelet gave up waiting, and has logged no operation that the volume can be matched with.
        overdue: {
          on: {
            'volume.mount-failed': stillFailing,
            'volume.unmount-started': '#volume.terminated.unmounting',
          },
        },
        'claim-failing': {
          on: {
            'volume.mount-failed': stillFailing,
            'volume.resolved': wantedAgain,
            'volume.attach-started': 'attaching',
            'volume.stage-started': 'staging',
            'volume.mount-started': mounting,
          },
        },
        attaching: { on: { 'volume.attached': attached } },
        'attach-failing': {
          on: { 'volume.mount-failed': stillFailing, 'volume.attached': attached },
        },
        attached: {
          on: {
            'volume.stage-started': 'staging',
            'volume.staged': staged,
            'volume.mount-started': mounting,
          },
        },
        // Another pod may stage the device first.
        staging: { on: { 'volume.staged': staged, 'volume.mount-started': mounting } },
        'stage-failing': { on: { 'volume.mount-failed': stillFailing, 'volume.staged': staged } },
        staged: { on: { 'volume.mount-started': mounting } },
        // A kubelet attaches and stages within its one operation, MountVolume.
        mounting: { on: { 'volume.attach-started': 'attaching', 'volume.staged': staged } },
        'mount-failing': { on: { 'volume.unmount-started': '#volume.terminated.unmounting' } },
      },
      on: {
        'volume.mount-failed': [
          { guard: 'whileClaiming', target: '.claim-failing', actions: 'noteMountFailure' },
          { guard: 'whileAttaching', target: '.attach-failing', actions: 'noteMountFailure' },
          { guard: 'whileStaging', target: '.stage-failing', actions: 'noteMountFailure' },
          { target: '.mount-failing', actions: ['noteMountFailure', 'noteMountAttempt'] },
        ],
        ...unstagedForAnother,
        'volume.resolved': resolved,
        'volume.attached': { actions: 'noteAttachment' },
        'volume.staged': { actions: 'noteStage' },
        'volume.mount-started': { actions: 'noteMountAttempt' },
        'volume.mounted': mounted,
        'mount.abandoned': 'deleted',
        // A mount that failed or never answered may have half happened, so it is undone too.
        'pod.stopped': [{ guard: 'wasMountTried', target: 'terminated' }, { target: 'deleted' }],
      },
    },
    running: {
      initial: 'mounted',
      states: {
        mounted: {},
        'refresh-failing': { on: { 'volume.mounted': mounted } },
      },
      on: {
        ...unstagedForAnother,
        'volume.resolved': resolved,
        'volume.mount-failed': { target: '.refresh-failing', actions: 'noteMountFailure' },
        'pod.stopped': 'terminated',
        'volume.unmount-started': 'terminated.unmounting',
      },
    },
    terminated: {
      initial: 'unwanted',
      states: {
        unwanted: { on: { 'volume.unmount-started': 'unmounting' } },
        unmounting: {},
        'unmount-failing': {},
      },
      on: {
        ...unstagedForAnother,
        'volume.resolved': resolved,
        'volume.unmount-failed': unmountFailed,
        'volume.unmounted': { target: 'volumes-cleaned', actions: 'noteUnmount' },
        'volume.detached': { target: 'deleted', actions: 'noteUnmount' },
      },
    },
    // The pod is rid of it, and does not wait for what becomes of the device.
    'volumes-cleaned': {
      initial: 'unmounted',
      states: {
        unmounted: { on: { 'volume.unstage-started': 'unstaging' } },
        unstaging: {},
        'unstage-failing': {},
        unstaged: {},
      },
      on: {
        'volume.unstage-failed': unstageFailed,
        'volume.unstaged': { target: '.unstaged', actions: 'noteUnstage' },
        'volume.detached': { target: 'deleted', actions: 'noteUnstage' },
        // After a restart a kubelet can mount it again, or find that it never came off.
        'volume.resolved': wantedAgain,
        'volume.mounted': mounted,
        'volume.unmount-failed': unmountFailed,
      },
    },
    deleted: {
      on: {
        'volume.unstage-failed': unstageFailed,
        'volume.resolved': wantedAgain,
        'volume.mounted': mounted,
        'volume.unmount-failed': unmountFailed,
      },
    },
  },
});

function presupposes(event: VolumeInput): VolumeInput | undefined {
  switch (event.type) {
    case 'volume.unmount-started':
      return { type: 'volume.mounted', pod: event.pod, ...impliedBy(event) };
    case 'volume.unmount-failed':
    case 'volume.unmounted':
    case 'volume.detached':
      return { type: 'volume.unmount-started', pod: event.pod, ...impliedBy(event) };
    default:
      return undefined;
  }
}

export const volumeLifecycle: Lifecycle<VolumeContext, VolumeInput> = defineLifecycle({
  kind: 'volume',
  machine: volumeMachine,
  initialContext,
  guards,
  updates,
  presupposes,
});
