// Every way in which the simulated world can misbehave.
import * as t from 'io-ts';
import type { Request, RequestKind } from '../engine/index.js';
import { EnumType, oneOf, Pressure, struct, type Micros } from '../events/index.js';
import type { NoFields } from '../events/index.js';
import { Duration, DurationOrNever, integerFrom, PodName } from './scenario/values.js';
import { Probability, qualified } from './scenario/values.js';

export type Server = 'runtime' | 'volumes' | 'cgroups' | 'api' | 'probes' | 'stats' | 'extensions';

export const SERVER_OF: Readonly<Record<RequestKind, Server>> = {
  'run-sandbox': 'runtime',
  'stop-sandbox': 'runtime',
  'remove-sandbox': 'runtime',
  'pull-image': 'runtime',
  'remove-image': 'runtime',
  'create-container': 'runtime',
  'start-container': 'runtime',
  'update-container': 'runtime',
  'stop-container': 'runtime',
  'remove-container': 'runtime',
  'list-runtime': 'runtime',
  'check-runtime': 'runtime',
  'list-images': 'runtime',
  'mount-volume': 'volumes',
  'unmount-volume': 'volumes',
  'remove-directory': 'volumes',
  'list-volumes': 'volumes',
  'resolve-volume': 'api',
  'await-attachment': 'api',
  'stage-volume': 'volumes',
  'unstage-volume': 'volumes',
  'list-devices': 'volumes',
  'create-cgroup': 'cgroups',
  'update-cgroup': 'cgroups',
  'remove-cgroup': 'cgroups',
  'weigh-qos-cgroups': 'cgroups',
  'list-cgroups': 'cgroups',
  'write-status': 'api',
  'delete-pod': 'api',
  'create-mirror': 'api',
  'report-node': 'api',
  'renew-lease': 'api',
  probe: 'probes',
  'run-hook': 'probes',
  'read-stats': 'stats',
  custom: 'extensions',
};

const isRequestKind = (word: string): word is RequestKind => word in SERVER_OF;

export const CallName = new EnumType<RequestKind | Server>([
  ...new Set(Object.values(SERVER_OF)),
  ...Object.keys(SERVER_OF).filter(isRequestKind),
]);
export type CallName = t.TypeOf<typeof CallName>;

/** What a call is about. One about a container or volume has its `name`, and its `pod` too. */
export type Subject = 'pod' | 'container' | 'volume';

type SubjectOf<Asked> = Asked extends { readonly name: string } ? 'container' | 'volume' : 'pod';
type PodRequest = Extract<Request, { readonly pod: unknown }>;

const SUBJECT_OF: { readonly [Asked in PodRequest as Asked['kind']]: SubjectOf<Asked> } = {
  'run-sandbox': 'pod',
  'stop-sandbox': 'pod',
  'remove-sandbox': 'pod',
  'pull-image': 'container',
  'create-container': 'container',
  'start-container': 'container',
  'update-container': 'container',
  'stop-container': 'container',
  'remove-container': 'container',
  'resolve-volume': 'volume',
  'await-attachment': 'volume',
  'stage-volume': 'volume',
  'mount-volume': 'volume',
  'unmount-volume': 'volume',
  'remove-directory': 'pod',
  'create-cgroup': 'pod',
  'update-cgroup': 'pod',
  'remove-cgroup': 'pod',
  'write-status': 'pod',
  'delete-pod': 'pod',
  'create-mirror': 'pod',
  probe: 'container',
  'run-hook': 'container',
};

const covers = (call: CallName | undefined, kind: RequestKind): boolean =>
  call === undefined || call === kind || call === SERVER_OF[kind];

/** What the calls of that name are about, leaving out those that concern the whole node. */
export const subjectsOf = (call: CallName | undefined): Subject[] =>
  Object.entries(SUBJECT_OF)
    .filter(([kind]) => isRequestKind(kind) && covers(call, kind))
    .map(([, subject]) => subject);

const fault = <Name extends string, R extends t.Props, O extends t.Props = NoFields>(
  name: Name,
  required: R,
  optional?: O,
) => struct({ fault: t.literal(name), ...required }, optional);

/** Without `for`, a lasting fault goes on until it is healed. */
const lasting = { for: DurationOrNever };
/** Without it, a death that finds nothing running is a mistake in the scenario. */
const opportune = { ifRunning: t.boolean };
const ofCalls = { ...lasting, call: CallName, pod: PodName, name: t.string, chance: Probability };

export const FAULTS = {
  error: fault('error', {}, { ...ofCalls, message: t.string, reason: t.string, by: Duration }),
  hang: fault('hang', {}, ofCalls),
  'lost-reply': fault('lost-reply', {}, ofCalls),
  'slow-reply': fault('slow-reply', {}, { ...ofCalls, by: Duration }),
  'late-effect': fault('late-effect', {}, { ...ofCalls, by: Duration }),
  'stale-list': fault('stale-list', {}, { ...lasting, by: Duration }),
  lockstep: fault('lockstep', {}, lasting),

  'busy-mount': fault('busy-mount', {}, { ...lasting, pod: PodName, volume: t.string }),
  'missing-image': fault('missing-image', { image: t.string }, { ...lasting, message: t.string }),
  'ip-exhaustion': fault('ip-exhaustion', {}, lasting),
  'failed-rollback': fault('failed-rollback', {}, { ...lasting, pod: PodName }),
  'network-not-ready': fault('network-not-ready', {}, lasting),
  'runtime-restart': fault('runtime-restart', {}, lasting),
  pressure: fault('pressure', { resource: Pressure }, lasting),

  'api-partition': fault('api-partition', {}, lasting),
  'watch-lag': fault('watch-lag', {}, { ...lasting, by: Duration }),
  'watch-break': fault('watch-break', {}, lasting),

  'sandbox-death': fault('sandbox-death', { pod: PodName }, opportune),
  'container-death': fault(
    'container-death',
    { pod: PodName },
    { ...opportune, container: t.string, exitCode: integerFrom(0, 255), outOfMemory: t.boolean },
  ),
  'stray-pod': fault('stray-pod', { pod: PodName }, { volume: t.string, running: t.boolean }),
  /** The volume of that claim is staged, and nothing tells the node so. */
  'stray-device': fault('stray-device', { claim: PodName }),
  /** Something else mounts the pod's volumes, and nothing tells the node so. */
  'stray-mount': fault('stray-mount', { pod: PodName }),
  'runtime-wipe': fault('runtime-wipe', {}),
  revival: fault('revival', { part: oneOf('container', 'sandbox', 'volume') }),

  crash: fault(
    'crash',
    {},
    {
      ...lasting,
      /** It strikes at the node's next commit but this many, instead of at once. */
      afterCommits: integerFrom(0, 1_000_000),
      /** That commit never reaches the tape. Otherwise it does, and its calls are never made. */
      losesCommit: t.boolean,
      recoverFrom: oneOf('tape', 'baseline', 'nothing'),
    },
  ),
  /** The node's process is paused, and then hears all that has come meanwhile at once. */
  stall: fault('stall', {}, lasting),
  restart: fault('restart', {}, lasting),
  reboot: fault('reboot', {}, lasting),
  /** A reboot that waits for the node to stop its pods. `for` is the time that it is then down. */
  shutdown: fault('shutdown', {}, { ...lasting, cancelledAfter: Duration }),
  'clock-step': fault('clock-step', { direction: oneOf('back', 'forward'), by: Duration }),
} as const;

/** Chooses one of the calls that `lockstep` holds. It is served, unless `with` says otherwise. */
export const AnswerStep = struct(
  { call: new EnumType(Object.keys(SERVER_OF).filter(isRequestKind)) },
  { name: t.string, skip: integerFrom(0, 1000), with: oneOf('error', 'broken-connection') },
);
export type AnswerStep = t.TypeOf<typeof AnswerStep>;

export type FaultName = keyof typeof FAULTS;
export type FaultOf<Name extends FaultName> = t.TypeOf<(typeof FAULTS)[Name]>;
export type Fault = FaultOf<FaultName>;

export const isFaultName = (word: string): word is FaultName => Object.hasOwn(FAULTS, word);

export type CallFault = FaultOf<'error' | 'hang' | 'lost-reply' | 'slow-reply' | 'late-effect'>;

const CALL_FAULTS = new Set(['error', 'hang', 'lost-reply', 'slow-reply', 'late-effect']);
export const isCallFault = (fault: Fault): fault is CallFault => CALL_FAULTS.has(fault.fault);

export const concerns = (fault: { readonly pod?: string }, podName: string | undefined): boolean =>
  fault.pod === undefined || qualified(fault.pod) === podName;

export function strikes(fault: CallFault, request: Request, podName: string | undefined): boolean {
  const { call, name } = fault;
  return (
    covers(call, request.kind) &&
    (name === undefined || ('name' in request && request.name === name)) &&
    concerns(fault, podName)
  );
}

export interface ActiveFault {
  readonly fault: Fault;
  readonly until: Micros;
  /** What waits for it to end. */
  readonly onEnd: (() => void)[];
}

/** The lasting faults that are on now. */
export class Faults {
  active: readonly ActiveFault[] = [];

  begin(fault: Fault, until: Micros): ActiveFault {
    const active = { fault, until, onEnd: [] };
    this.active = [...this.active, active];
    return active;
  }

  end(ended: ActiveFault): void {
    this.active = this.active.filter((other) => other !== ended);
    for (const resume of ended.onEnd.splice(0)) resume();
  }

  find<Name extends FaultName>(
    name: Name,
    applies: (fault: Extract<Fault, { fault: Name }>) => boolean = () => true,
  ): Extract<Fault, { fault: Name }> | undefined {
    for (const { fault } of this.active) if (isNamed(fault, name) && applies(fault)) return fault;
    return undefined;
  }
}

const isNamed = <Name extends FaultName>(
  fault: Fault,
  name: Name,
): fault is Extract<Fault, { fault: Name }> => fault.fault === name;
