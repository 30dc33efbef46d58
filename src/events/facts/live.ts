// Facts that only a live tape holds: those of the engine, its driver and the simulator.
import * as t from 'io-ts';
import { Finite, Integer, oneOf, struct } from '../codec.js';
import { PodRef, PodUid } from '../ids.js';
import { CgroupLimits, Operation } from '../operations.js';
import { ContainerSizes, PodSpec } from '../pod-spec.js';
import { fact, ofPod, withError } from './define.js';

const Strings = t.readonlyArray(t.string);
const Labels = t.record(t.string, t.string);

/** By resource name: `cpu` in millicores, everything else in its own unit. */
const Amounts = t.record(t.string, Finite);

export const EvictionSignal = oneOf(
  'memory.available',
  'allocatableMemory.available',
  'nodefs.available',
  'nodefs.inodesFree',
  'imagefs.available',
  'imagefs.inodesFree',
  'pid.available',
);
export type EvictionSignal = t.TypeOf<typeof EvictionSignal>;

/** An absolute `quantity`, or a `percent` of the capacity. */
const Level = struct({}, { quantity: Finite, percent: Finite });

/** A threshold with a grace period is soft. */
export const Threshold = struct(
  { signal: EvictionSignal, below: Level },
  { graceSeconds: Integer, minimumReclaim: Level },
);
export type Threshold = t.TypeOf<typeof Threshold>;

/** In a shutdown, the pods from this priority up to the next period's get this long together. */
export const ShutdownPeriod = struct({ priority: Integer, graceSeconds: Integer });
export type ShutdownPeriod = t.TypeOf<typeof ShutdownPeriod>;

/** Every setting that a decision depends on, so that a tape can be decided again by itself. */
export const NodeConfig = struct(
  {
    name: t.string,
    /** The pod sources that must be listed before anything counts as an orphan. */
    sources: t.readonlyArray(oneOf('api', 'file')),
    hostIps: Strings,
    /** The scheme of container IDs in a pod's status, such as `containerd`. */
    runtimeName: t.string,
    capacity: Amounts,
    allocatable: Amounts,
    /** They hold until the API server's Node object has been seen. */
    labels: Labels,
    cgroupsPerQos: t.boolean,
    evictionThresholds: t.readonlyArray(Threshold),
    evictionPressureTransitionSeconds: Integer,
    evictionMaxPodGraceSeconds: Integer,
    /** Also evict critical pods, unless they are static. */
    evictsCriticalPods: t.boolean,
    imageGcHighPercent: Finite,
    imageGcLowPercent: Finite,
    imageMinimumAgeSeconds: Integer,
  },
  {
    /** The node has a device port, so claims are resolved before they are mounted. */
    resolvesClaims: t.boolean,
    /** The ports can update a running container and its pod's cgroup. */
    resizesInPlace: t.boolean,
    shutdownPeriods: t.readonlyArray(ShutdownPeriod),
  },
);
export type NodeConfig = t.TypeOf<typeof NodeConfig>;

export const Taint = struct({ key: t.string, effect: t.string }, { value: t.string });
export type Taint = t.TypeOf<typeof Taint>;

export const SignalReading = struct({
  signal: EvictionSignal,
  available: Finite,
  capacity: Finite,
});
export type SignalReading = t.TypeOf<typeof SignalReading>;

export const PodUsage = struct(
  { uid: PodUid },
  {
    /** The working set. */
    memoryBytes: Finite,
    /** Writable layers, logs and local volumes together. */
    diskBytes: Finite,
    inodes: Finite,
    /** The part of those two that is on the images' own disk, if the node has one. */
    imageDiskBytes: Finite,
    imageDiskInodes: Finite,
    processes: Finite,
    /** By the name of each emptyDir volume. */
    volumeBytes: Amounts,
    /** Writable layer and logs, by container name. */
    containerDiskBytes: Amounts,
  },
);
export type PodUsage = t.TypeOf<typeof PodUsage>;

/** How the latest try at a piece of work ended. No failures means that it succeeded. */
const Attempt = struct({ key: t.string, failures: Integer, at: Integer });
export type Attempt = t.TypeOf<typeof Attempt>;

const Restart = struct({ name: t.string, streak: Integer, limits: t.string });
export type Restart = t.TypeOf<typeof Restart>;

const ConditionChange = struct({ type: t.string, holds: t.boolean, at: Integer });
export type ConditionChange = t.TypeOf<typeof ConditionChange>;

const Crossing = struct({ threshold: Integer, since: Integer });
export type Crossing = t.TypeOf<typeof Crossing>;

/** Sizes that a pod's source asks for and the node has not allocated, with its latest refusal. */
const PendingResize = struct(
  { sizes: ContainerSizes, since: Integer },
  { reason: oneOf('Deferred', 'Infeasible'), ...withError },
);
export type PendingResize = t.TypeOf<typeof PendingResize>;

/** What a pod's containers and its cgroup are known to have been given. */
const actuated = { sizes: ContainerSizes, cgroup: CgroupLimits };

const ResizeInProgress = struct({ ...actuated, since: Integer }, withError);
export type ResizeInProgress = t.TypeOf<typeof ResizeInProgress>;

export const liveFacts = [
  /** A deadline that the projections had asked for came due. */
  fact('clock.ticked'),
  /** The wall clock was set. Until the next of these or the next start, it reads `at + by`. */
  fact('clock.skewed', { by: Integer }),
  /** This tape took the place of one that was lost. `keptAs` names the file that was set aside. */
  fact('tape.replaced', { cause: oneOf('damaged', 'removed') }, { ...withError, keptAs: t.string }),
  fact('engine.configured', { config: NodeConfig }),
  /** Nothing is left of the pod, on the node or in its source. */
  fact('engine.forgot', ofPod),

  fact('operation.started', { operationId: Integer, operation: Operation }),
  /**
   * After a timeout or a crash the outcome is `unknown`. An operation that is `inDoubt` may have
   * had an effect all the same, and counts as under way until a listing has settled it.
   */
  fact(
    'operation.finished',
    { operationId: Integer, outcome: oneOf('succeeded', 'failed', 'unknown') },
    { ...withError, inDoubt: t.boolean },
  ),
  fact('operation.settled', { operationId: Integer }),

  /** The labels and taints of the Node object. */
  fact('registration.changed', { labels: Labels, taints: t.readonlyArray(Taint) }),
  /** What a pod's object says beside its spec, and what it asks for that this node cannot do. */
  fact('object.read', ofPod, { unsupported: Strings, openGates: Strings, startTime: Integer }),
  /** An embedder's policy holds back an operation that the kubelet's rules would allow. */
  fact('policy.blocked', {
    ...ofPod,
    operation: oneOf('run-sandbox', 'delete-pod'),
    reason: t.string,
    detail: t.string,
  }),
  /** Somebody else changed the status that this node had written. */
  fact('status.drifted', ofPod),

  /** Its source asks for other sizes than are allocated. Without `sizes`, it no longer does. */
  fact('resize.requested', ofPod, { sizes: ContainerSizes }),
  /** The node has set aside room for `spec`. `pod.resized` follows once that is in effect. */
  fact('resize.allocated', { ...ofPod, spec: PodSpec, from: struct(actuated) }),

  /** A graceful shutdown has come to the pods of this period. */
  fact('shutdown.advanced', { period: ShutdownPeriod }),

  /** Recorded only while a threshold or a limit is crossed, and once more when none is. */
  fact('resources.sampled', {
    signals: t.readonlyArray(SignalReading),
    pods: t.readonlyArray(PodUsage),
  }),
  /** Recorded only when space is needed. `unused` has the longest unused image first. */
  fact('images.surveyed', {
    bytesToFree: Finite,
    unused: t.readonlyArray(struct({ imageRef: t.string, bytes: Finite })),
  }),

  /** In a baseline: what the engine had learnt from operations that are no longer on the tape. */
  fact(
    'memory.restored',
    { attempts: t.readonlyArray(Attempt) },
    {
      pod: PodRef,
      restarts: t.readonlyArray(Restart),
      conditions: t.readonlyArray(ConditionChange),
      statusDigest: Integer,
      pendingResize: PendingResize,
      resize: ResizeInProgress,
      lastOperationId: Integer,
      burstableCpuShares: Integer,
      crossings: t.readonlyArray(Crossing),
      relievedAt: t.record(t.string, Integer),
    },
  ),

  /** An extension's own fact. */
  fact('extension.noted', { extension: t.string, name: t.string, data: t.UnknownRecord }),
  fact('fault.injected', { fault: t.string }, { target: t.string, until: Integer }),
] as const;
