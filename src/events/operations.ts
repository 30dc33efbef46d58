import * as t from 'io-ts';
import { Integer, oneOf, struct, type NoFields, type Shape, type StructType } from './codec.js';
import { Phase } from './facts/pod.js';
import { ContainerId, PodRef, PodUid, SandboxId } from './ids.js';
import { ResourceRequirements } from './pod-spec.js';
import { SECOND } from './time.js';

function operation<Kind extends string, R extends t.Props, O extends t.Props = NoFields>(
  kind: Kind,
  required: R,
  optional?: O,
): StructType<Shape<{ kind: t.LiteralC<Kind> } & R, O>> {
  return struct({ kind: t.literal(kind), ...required }, optional);
}

export const QosClass = oneOf('Guaranteed', 'Burstable', 'BestEffort');
export type QosClass = t.TypeOf<typeof QosClass>;

/** In cgroup v1's terms. The quota is for a period of 100 ms. An absent limit is no limit. */
export const CgroupLimits = struct(
  { cpuShares: Integer },
  { cpuQuotaMicros: Integer, memoryBytes: Integer },
);
export type CgroupLimits = t.TypeOf<typeof CgroupLimits>;

/** Equal for equal limits. */
export const limitsKey = (limits: CgroupLimits): string =>
  `${limits.cpuShares}/${limits.cpuQuotaMicros ?? ''}/${limits.memoryBytes ?? ''}`;

/** The conditions that a node writes, in the kubelet's order. */
export const POD_CONDITIONS = [
  'PodReadyToStartContainers',
  'Initialized',
  'Ready',
  'ContainersReady',
  'PodScheduled',
] as const;

const pod = PodRef;
const ofDevice = { uniqueName: t.string };
const run = { pod, id: ContainerId, name: t.string };

/** Work that the engine asks of a port. It is on the tape before the port is called. */
export const Operation = t.union([
  operation('create-cgroup', { pod, qosClass: QosClass, limits: CgroupLimits }),
  operation('update-cgroup', { pod, qosClass: QosClass, limits: CgroupLimits }),
  operation('remove-cgroup', { pod }),
  operation('weigh-qos-cgroups', { burstableCpuShares: Integer }),

  operation('resolve-volume', { pod, name: t.string }),
  operation('await-attachment', { pod, name: t.string, ...ofDevice }),
  /** `pod` is the first that needs it. */
  operation('stage-volume', { pod, name: t.string, ...ofDevice }),
  operation('mount-volume', { pod, name: t.string }, ofDevice),
  operation('unmount-volume', { pod, name: t.string }, ofDevice),
  operation('unstage-volume', ofDevice),
  operation('remove-directory', { pod }),

  operation('run-sandbox', { pod, attempt: Integer, qosClass: QosClass }),
  /** Either the pod's own sync or the garbage collector can want a network released. */
  operation('stop-sandbox', { pod, id: SandboxId, by: oneOf('sync', 'gc') }),
  operation('remove-sandbox', { pod, id: SandboxId }),

  /** `name` is the container that needs the image. */
  operation('pull-image', {
    pod,
    name: t.string,
    image: t.string,
    policy: oneOf('Always', 'IfNotPresent', 'Never'),
  }),
  operation('remove-image', { imageRef: t.string }),

  operation(
    'create-container',
    {
      pod,
      name: t.string,
      attempt: Integer,
      /** How many restarts in a row this one makes, which sets the next back-off. */
      streak: Integer,
      sandboxId: SandboxId,
      image: t.string,
      imageRef: t.string,
      limits: CgroupLimits,
      oomScoreAdj: Integer,
    },
    { podIp: t.string },
  ),
  operation('start-container', run),
  operation(
    'run-hook',
    { ...run, hook: oneOf('postStart', 'preStop') },
    { podIp: t.string, timeoutSeconds: Integer },
  ),
  /** `limits` follow from `resources`. */
  operation('update-container', { ...run, resources: ResourceRequirements, limits: CgroupLimits }),
  operation('stop-container', { ...run, graceSeconds: Integer }),
  operation('remove-container', run),

  /**
   * The tape holds an outline of the status; the port is given all of it. `uid` is the object that
   * must receive it: the pod's own, or its mirror's.
   */
  operation(
    'write-status',
    { pod, phase: Phase, trueConditions: t.readonlyArray(t.string), digest: Integer },
    { uid: PodUid, reason: t.string },
  ),
  /** For mirror pods too. The pod's UID is the precondition. */
  operation('delete-pod', { pod, graceSeconds: Integer }),
  operation('create-mirror', { pod }),

  /** An extension's work. Operations with the same `extension` and `key` never overlap. */
  operation('custom', { extension: t.string, key: t.string, data: t.UnknownRecord }),
]);
export type Operation = t.TypeOf<typeof Operation>;
export type OperationOf<Kind extends Operation['kind']> = Extract<Operation, { kind: Kind }>;

/** How long after its caller gave up an operation may still take effect. */
export const LATE_EFFECT = 5 * SECOND;

const ACQUIRING: ReadonlySet<Operation['kind']> = new Set([
  'create-cgroup',
  'mount-volume',
  'run-sandbox',
  'create-container',
  'start-container',
]);

/** Might it leave something on the node that teardown must then release? */
export const acquires = (operation: Operation): boolean => ACQUIRING.has(operation.kind);

/** The device that it works on, which no other operation may meanwhile. Waiting is no work. */
export const deviceOf = (operation: Operation): string | undefined =>
  'uniqueName' in operation && operation.kind !== 'await-attachment'
    ? operation.uniqueName
    : undefined;

type Identity = 'kind' | 'hook' | 'extension' | 'key';
type WorkOf<Of extends Operation> = Of extends { readonly id: string }
  ? Pick<Of, keyof Of & (Identity | 'id')>
  : Of extends { readonly kind: 'pull-image' | 'remove-image' }
    ? Pick<Of, keyof Of & (Identity | 'name' | 'image' | 'imageRef')>
    : Of extends { readonly kind: 'unstage-volume' }
      ? Of
      : Pick<Of, keyof Of & (Identity | 'name')>;

/** A piece of work within its pod, or its node: the fields that every retry of an operation shares. */
export type Work = WorkOf<Operation>;

/** How a tape spells it. */
export function workKey(operation: Work): string {
  switch (operation.kind) {
    case 'unstage-volume':
      return `${operation.kind}/${operation.uniqueName}`;
    case 'resolve-volume':
    case 'await-attachment':
    case 'stage-volume':
    case 'mount-volume':
    case 'unmount-volume':
    case 'create-container':
      return `${operation.kind}/${operation.name}`;
    case 'stop-sandbox':
    case 'remove-sandbox':
    case 'start-container':
    case 'update-container':
    case 'stop-container':
    case 'remove-container':
      return `${operation.kind}/${operation.id}`;
    case 'run-hook':
      return `${operation.hook}/${operation.id}`;
    case 'pull-image':
      return `${operation.kind}/${operation.name}/${operation.image}`;
    case 'remove-image':
      return `${operation.kind}/${operation.imageRef}`;
    case 'custom':
      return `${operation.kind}/${operation.extension}/${operation.key}`;
    default:
      return operation.kind;
  }
}
