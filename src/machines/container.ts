// One run of a container. A restart is a new run, with a machine of its own.
import { assign, setup } from 'xstate';
import type { EventOf, ProbeKind } from '../events/index.js';
import { defineLifecycle, impliedBy } from './lifecycle.js';
import type { Guards, Lifecycle, Signal, Updates } from './lifecycle.js';
import { extend, type Streak } from './streak.js';

export type ContainerFact = EventOf<`container.${string}`>;
export type ContainerInput =
  ContainerFact | Signal<'pod.stopped' | 'pod.volumes-released' | 'start.revealed'>;

type Failures<Type extends string> = Streak<EventOf<Type>> | null;

export interface ProbeRecord {
  readonly failures: Failures<'container.probe-failed'>;
  readonly verdict: EventOf<'container.probe-settled'> | null;
}

export interface ContainerContext {
  readonly pullFailures: Failures<'container.pull-failed'>;
  readonly launchFailures: Failures<
    'container.create-failed' | 'container.start-failed' | 'container.hook-failed'
  >;
  readonly backOffs: Failures<'container.backed-off'>;
  readonly start: EventOf<'container.started'> | null;
  readonly probes: Readonly<Partial<Record<ProbeKind, ProbeRecord>>>;
  readonly stopRequest: EventOf<'container.stop-requested'> | null;
  readonly stopFailures: Failures<'container.stop-failed'>;
  readonly oomKill: EventOf<'container.oom-killed' | 'container.exited'> | null;
  /** The first report of its exit that gave a code, or else the first of any kind. */
  readonly exit: EventOf<'container.exited'> | null;
}

const NO_PROBES = {};
const initialContext = (): ContainerContext => ({
  pullFailures: null,
  launchFailures: null,
  backOffs: null,
  start: null,
  probes: NO_PROBES,
  stopRequest: null,
  stopFailures: null,
  oomKill: null,
  exit: null,
});

const exitCodeOf = (event: ContainerInput): number | undefined =>
  event.type === 'container.exited' ? event.exitCode : undefined;

const guards = {
  exitedCleanly: ({ event }) => exitCodeOf(event) === 0,
  exitedWithError: ({ event }) => (exitCodeOf(event) ?? 0) !== 0,
  ranOutOfMemory: ({ context, event }) =>
    event.type === 'container.exited' &&
    (event.reason === 'OOMKilled' || (context.oomKill !== null && event.exitCode !== 0)),
  mustRestart: ({ event }) =>
    event.type === 'container.probe-settled' && !event.passed && event.probe !== 'readiness',
} satisfies Guards<ContainerContext, ContainerInput>;

const updates = {
  notePullFailure: ({ context, event }) =>
    event.type === 'container.pull-failed'
      ? { pullFailures: extend(context.pullFailures, event) }
      : {},
  noteLaunchFailure: ({ context, event }) =>
    event.type === 'container.create-failed' ||
    event.type === 'container.start-failed' ||
    (event.type === 'container.hook-failed' && event.hook === 'postStart')
      ? { launchFailures: extend(context.launchFailures, event) }
      : {},
  noteBackOff: ({ context, event }) =>
    event.type === 'container.backed-off' ? { backOffs: extend(context.backOffs, event) } : {},
  noteStart: ({ event }) => (event.type === 'container.started' ? { start: event } : {}),
  noteProbe: ({ context, event }) => {
    if (!('probe' in event)) return {};
    const before = context.probes[event.probe] ?? { failures: null, verdict: null };
    const after =
      event.type === 'container.probe-failed'
        ? { ...before, failures: extend(before.failures, event) }
        : { ...before, verdict: event };
    return { probes: { ...context.probes, [event.probe]: after } };
  },
  noteStopRequest: ({ context, event }) =>
    event.type === 'container.stop-requested' && context.stopRequest?.graceSeconds === undefined
      ? { stopRequest: event }
      : {},
  noteStopFailure: ({ context, event }) =>
    event.type === 'container.stop-failed'
      ? { stopFailures: extend(context.stopFailures, event) }
      : {},
  noteOomKill: ({ context, event }) =>
    event.type === 'container.oom-killed' && context.oomKill?.type !== event.type
      ? { oomKill: event }
      : {},
  noteExit: ({ context, event }) => {
    if (event.type !== 'container.exited') return {};
    const saysMore = context.exit?.exitCode === undefined && event.exitCode !== undefined;
    const exit = context.exit === null || saysMore ? event : context.exit;
    return {
      // Only a dump has the termination message, and a log's report of the exit may come first.
      exit: event.output && !exit.output ? { ...exit, output: event.output } : exit,
      oomKill: context.oomKill ?? (event.reason === 'OOMKilled' ? event : null),
    };
  },
} satisfies Updates<ContainerContext, ContainerInput>;

const onExit = [
  { guard: 'ranOutOfMemory', target: '#container.terminated.oom-killed', actions: 'noteExit' },
  { guard: 'exitedCleanly', target: '#container.terminated.completed', actions: 'noteExit' },
  { guard: 'exitedWithError', target: '#container.terminated.failed', actions: 'noteExit' },
  { target: '#container.terminated.exited', actions: 'noteExit' },
] as const;

/** No log shows a start that is under way, so a run may have been given up as its pod was deleted. */
const startsAfterAll = { 'start.revealed': '#container.pending.created' } as const;

export const containerMachine = setup({
  types: {} as { context: ContainerContext; events: ContainerInput },
  guards,
  actions: {
    notePullFailure: assign(updates.notePullFailure),
    noteLaunchFailure: assign(updates.noteLaunchFailure),
    noteBackOff: assign(updates.noteBackOff),
    noteStart: assign(updates.noteStart),
    noteProbe: assign(updates.noteProbe),
    noteStopRequest: assign(updates.noteStopRequest),
    noteStopFailure: assign(updates.noteStopFailure),
    noteOomKill: assign(updates.noteOomKill),
    noteExit: assign(updates.noteExit),
  },
}).createMachine({
  id: 'container',
  context: initialContext,
  initial: 'pending',
  states: {
    pending: {
      initial: 'waiting',
      states: {
        waiting: {},
        pulling: { on: { 'container.pulled': 'waiting' } },
        'pull-failing': { on: { 'container.pulled': 'waiting' } },
        'create-failing': {},
        'backing-off': {},
        // It exists in the runtime now, so the end of its pod does not make it vanish.
        created: { on: { 'pod.stopped': '#container.terminated.exited' } },
      },
      on: {
        'container.pull-started': '.pulling',
        'container.pull-failed': { target: '.pull-failing', actions: 'notePullFailure' },
        'container.create-failed': { target: '.create-failing', actions: 'noteLaunchFailure' },
        'container.backed-off': { target: '.backing-off', actions: 'noteBackOff' },
        'container.created': '.created',
        'container.started': { target: 'running', actions: 'noteStart' },
        'container.start-failed': { target: 'terminated.failed', actions: 'noteLaunchFailure' },
        'container.removed': 'deleted',
        'pod.stopped': 'deleted',
      },
    },
    running: {
      initial: 'active',
      states: {
        active: {
          on: {
            'container.probe-settled': {
              guard: 'mustRestart',
              target: 'unhealthy',
              actions: 'noteProbe',
            },
          },
        },
        unhealthy: {},
        stopping: {},
        'stop-failing': { on: { 'container.stop-requested': { actions: 'noteStopRequest' } } },
      },
      on: {
        'container.probe-failed': { actions: 'noteProbe' },
        'container.probe-settled': { actions: 'noteProbe' },
        'container.hook-failed': { actions: 'noteLaunchFailure' },
        'container.oom-killed': { actions: 'noteOomKill' },
        'container.stop-requested': { target: '.stopping', actions: 'noteStopRequest' },
        'container.stop-failed': { target: '.stop-failing', actions: 'noteStopFailure' },
        'container.exited': onExit,
      },
    },
    terminated: {
      initial: 'exited',
      states: {
        // One source often reports the exit, and another its code a moment later.
        exited: { on: { ...startsAfterAll, 'container.exited': onExit } },
        completed: {},
        failed: { on: { 'container.exited': onExit[0] } },
        'oom-killed': {},
      },
      on: {
        'container.exited': { actions: 'noteExit' },
        'container.oom-killed': { target: '.oom-killed', actions: 'noteOomKill' },
        'container.start-failed': { actions: 'noteLaunchFailure' },
        'container.hook-failed': { actions: 'noteLaunchFailure' },
        'container.probe-failed': { actions: 'noteProbe' },
        'container.probe-settled': { actions: 'noteProbe' },
        'pod.volumes-released': 'volumes-cleaned',
        'container.removed': 'deleted',
      },
    },
    // Kept for its logs and status, with none of the pod's volumes behind it.
    'volumes-cleaned': {
      on: {
        ...startsAfterAll,
        'container.exited': { actions: 'noteExit' },
        'container.removed': 'deleted',
      },
    },
    deleted: { on: startsAfterAll },
  },
});

function presupposes(event: ContainerInput): ContainerInput | undefined {
  switch (event.type) {
    case 'container.probe-failed':
    case 'container.probe-settled':
    case 'container.hook-failed':
    case 'container.oom-killed':
    case 'container.stop-requested':
    case 'container.stop-failed':
    case 'container.exited':
      return { type: 'container.started', pod: event.pod, ...impliedBy(event) };
    case 'container.removed':
      return { type: 'container.exited', pod: event.pod, ...impliedBy(event) };
    default:
      return undefined;
  }
}

export const containerLifecycle: Lifecycle<ContainerContext, ContainerInput> = defineLifecycle({
  kind: 'container',
  machine: containerMachine,
  initialContext,
  guards,
  updates,
  presupposes,
});
