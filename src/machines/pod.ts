// A pod as its node holds it. Whether the API still has the object is tracked apart, because a
// force deletion removes the object first.
import { assign, setup } from 'xstate';
import type { EventOf } from '../events/index.js';
import { defineLifecycle } from './lifecycle.js';
import type { Guards, Lifecycle, Signal, Updates } from './lifecycle.js';

export type StopCause = EventOf<
  | 'pod.rejected'
  | 'pod.deletion-requested'
  | 'pod.removed'
  | 'pod.evicted'
  | 'pod.preempted'
  | 'pod.teardown-started'
>;

export type PodSignal = Signal<
  | 'sandbox.ready'
  | 'workload.started'
  | 'containers.stopped'
  | 'network.released'
  | 'volumes.released'
  | 'cgroup.released'
  | 'source.released'
  | 'leftover.found'
>;

export type PodInput = StopCause | EventOf<'pod.admitted'> | PodSignal;

export interface PodContext {
  readonly admission: EventOf<'pod.admitted'> | null;
  /** What first told the node to stop the pod for good. */
  readonly stop: StopCause | null;
  /** Why the node itself ended it, if it did. */
  readonly disruption: EventOf<'pod.rejected' | 'pod.evicted' | 'pod.preempted'> | null;
}

const initialContext = (): PodContext => ({ admission: null, stop: null, disruption: null });

const guards = {
  // A stop that was only inferred may be a misreading, and pods do come back after a reboot.
  mayResume: ({ context: { stop } }) =>
    stop?.type === 'pod.teardown-started' && (stop.inferred === true || stop.reason === 'shutdown'),
} satisfies Guards<PodContext, PodInput>;

const isDisruption = (event: PodInput): event is NonNullable<PodContext['disruption']> =>
  event.type === 'pod.rejected' || event.type === 'pod.evicted' || event.type === 'pod.preempted';

const isStopCause = (event: PodInput): event is StopCause =>
  'pod' in event && event.type !== 'pod.admitted';

const updates = {
  noteAdmission: ({ event }) => (event.type === 'pod.admitted' ? { admission: event } : {}),
  noteStop: ({ context, event }) => {
    const isBetterReason = context.stop === null || (context.stop.inferred && !event.inferred);
    // Sources report one disruption in turn; a later one may add the details that the first lacked.
    const disruption =
      isDisruption(event) && (context.disruption?.type ?? event.type) === event.type
        ? { ...event, ...context.disruption, message: context.disruption?.message ?? event.message }
        : context.disruption;
    return { stop: isStopCause(event) && isBetterReason ? event : context.stop, disruption };
  },
  forgetStop: () => ({ stop: null }),
} satisfies Updates<PodContext, PodInput>;

const onStop = <Target extends string | undefined>(target: Target) =>
  ({
    'pod.rejected': { target, actions: 'noteStop' },
    'pod.deletion-requested': { target, actions: 'noteStop' },
    'pod.removed': { target, actions: 'noteStop' },
    'pod.evicted': { target, actions: 'noteStop' },
    'pod.preempted': { target, actions: 'noteStop' },
    'pod.teardown-started': { target, actions: 'noteStop' },
  }) as const;

const resume = {
  guard: 'mayResume',
  target: '#pod.running.active',
  actions: 'forgetStop',
} as const;

// Evidence can reveal a container, mount or sandbox after the pod seemed to be rid of them all.
const afterTermination = {
  ...onStop(undefined),
  'workload.started': [resume, { target: '#pod.running.stopping' }],
  'leftover.found': '#pod.terminated.releasing-network',
} as const;

export const podMachine = setup({
  types: {} as { context: PodContext; events: PodInput },
  guards,
  actions: {
    noteAdmission: assign(updates.noteAdmission),
    noteStop: assign(updates.noteStop),
    forgetStop: assign(updates.forgetStop),
  },
}).createMachine({
  id: 'pod',
  context: initialContext,
  initial: 'pending',
  states: {
    pending: {
      initial: 'arrived',
      states: {
        arrived: {
          on: {
            'pod.admitted': { target: 'admitted', actions: 'noteAdmission' },
            'sandbox.ready': 'starting',
          },
        },
        admitted: { on: { 'sandbox.ready': 'starting' } },
        starting: {},
        stopping: {
          on: {
            'workload.started': [resume, { target: '#pod.running.stopping' }],
            'containers.stopped': '#pod.terminated',
          },
        },
      },
      on: {
        ...onStop('.stopping'),
        'pod.admitted': { actions: 'noteAdmission' },
        'workload.started': 'running',
      },
    },
    running: {
      initial: 'active',
      states: {
        active: {},
        stopping: { on: { 'workload.started': resume, 'containers.stopped': '#pod.terminated' } },
      },
      on: { ...onStop('.stopping'), 'pod.admitted': { actions: 'noteAdmission' } },
    },
    terminated: {
      initial: 'releasing-network',
      states: {
        'releasing-network': { on: { 'network.released': 'releasing-volumes' } },
        'releasing-volumes': { on: { 'volumes.released': '#pod.volumes-cleaned' } },
      },
      on: afterTermination,
    },
    'volumes-cleaned': {
      initial: 'releasing-cgroup',
      states: {
        'releasing-cgroup': { on: { 'cgroup.released': 'finished' } },
        finished: { on: { 'source.released': '#pod.deleted' } },
      },
      on: afterTermination,
    },
    deleted: { on: afterTermination },
  },
});

export const podLifecycle: Lifecycle<PodContext, PodInput> = defineLifecycle({
  kind: 'pod',
  machine: podMachine,
  initialContext,
  guards,
  updates,
  presupposes: () => undefined,
});
