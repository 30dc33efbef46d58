// What the fold knows. It changes these records in place; everything else only reads them. The
// part of a type that is marked as internal is left out of the package's declarations.
import type {
  ConditionChange,
  ContainerId,
  Crossing,
  Device,
  NodeConfig,
  Restart,
  EventOf,
  Inventory,
  Micros,
  NodeEvent,
  PendingResize,
  PodKey,
  PodRef,
  PodSourceName,
  PodSpec,
  PodUid,
  Pressure,
  ResizeInProgress,
  SandboxId,
  DeviceMountState,
  Subsystem,
} from '../events/index.js';
import type { ContainerContext } from './container.js';
import type { Entity, Input, Mutable } from './lifecycle.js';
import type { SandboxContext } from './sandbox.js';
import type { Streak } from './streak.js';
import type { VolumeContext } from './volume.js';
import type { Worklog } from './worklog.js';

/** One run of a container. */
export interface Container extends Entity {
  readonly id: ContainerId | null;
  readonly name: string | null;
  readonly attempt: number | null;
  readonly image: string | null;
  readonly imageRef: string | null;
  readonly sandboxId: SandboxId | null;
}

export interface Volume extends Entity {
  readonly name: string | null;
  readonly uniqueName: string | null;
  readonly path: string | null;
}

export interface Sandbox extends Entity {
  readonly id: SandboxId | null;
  readonly attempt: number | null;
  readonly ip: string | null;
}

/* eslint-disable @typescript-eslint/no-empty-object-type */
/** @internal */
export interface Container extends ContainerContext {}
/** @internal */
export interface Volume extends VolumeContext {}
/** @internal */
export interface Sandbox extends SandboxContext {}
/* eslint-enable @typescript-eslint/no-empty-object-type */

export type StopCause = EventOf<
  | 'pod.rejected'
  | 'pod.deletion-requested'
  | 'pod.removed'
  | 'pod.evicted'
  | 'pod.preempted'
  | 'pod.teardown-started'
>;

/** Failures and waits that concern the whole pod and move none of its machines. */
export type PodErrorType =
  | 'pod.scheduling-failed'
  | 'pod.resize-failed'
  | 'pod.start-deferred'
  | 'pod.sync-failed'
  | 'pod.teardown-waiting'
  | 'pod.cgroup-remove-failed'
  | 'pod.directory-clean-failed'
  | 'pod.status-misdirected'
  | 'mirror.create-failed';

export type PodErrors = { [Type in PodErrorType]?: Streak<EventOf<Type>> };

export interface LivePod extends Worklog {
  object: EventOf<'object.read'> | null;
  restarts: readonly Restart[];
  conditions: readonly ConditionChange[];
  /** Of the status that the API server is known to hold. */
  statusDigest: number | null;
  /** The API server was seen to hold a wrong status, which has not been written over yet. */
  hasStatusDrifted: boolean;
  /** What an embedder's policy holds back, until that operation starts. */
  hold: EventOf<'policy.blocked'> | null;
  pendingResize: PendingResize | null;
  resize: ResizeInProgress | null;
}

/** From when a pod first asks for it, or a listing finds it, until it is released. */
export interface HeldDevice extends Device {
  staging: DeviceMountState;
  /** The Node has listed it as in use since the last start. */
  isReported: boolean;
  /** The pods whose claims led to it, whether or not they still need it. */
  readonly users: Set<Pod>;
}

export interface LiveNode extends Worklog {
  config: NodeConfig | null;
  registration: EventOf<'registration.changed'> | null;
  /** Every operation in flight, the pods' included. */
  readonly operations: Map<number, EventOf<'operation.started'>>;
  /** Those of them that have ended in doubt. */
  readonly inDoubtOperations: Map<number, EventOf<'operation.finished'>>;
  lastOperationId: number;
  /** By unique name. */
  readonly devices: Map<string, HeldDevice>;
  burstableCpuShares: number | null;
  sample: EventOf<'resources.sampled'> | null;
  /** The eviction thresholds that are crossed, by their index in the configuration. */
  crossings: readonly Crossing[];
  /** For each kind of pressure, the last time that one of its thresholds was crossed. */
  relievedAt: Readonly<Record<string, Micros>>;
  imageSurvey: EventOf<'images.surveyed'> | null;
  /** Set from the announcement of a shutdown until it is cancelled, or the node starts again. */
  shutdown: {
    readonly start: EventOf<'node.shutdown-started'>;
    readonly stage?: EventOf<'shutdown.advanced'>;
    readonly finish?: EventOf<'node.shutdown-finished'>;
  } | null;
}

/** Everything that the pod machine knows of a pod. */
export interface PodContext {
  readonly key: PodKey;
  readonly ref: PodRef;
  readonly source: PodSourceName | null;
  /** On a live node it has the resources that are allocated, which a resize may have yet to change. */
  readonly spec: PodSpec | null;
  readonly createdAt: Micros | null;
  readonly finalizers: readonly string[];
  /** On a mirror pod, the UID of its static pod. */
  readonly mirrorOf: PodUid | null;

  /** What first told the node to stop the pod for good. */
  readonly stop: StopCause | null;
  /** The first request, with the shortest grace period that any request gave. */
  readonly deletion: EventOf<'pod.deletion-requested'> | null;
  readonly removal: EventOf<'pod.removed'> | null;

  /** Every run of every container, oldest first. */
  readonly containers: readonly Container[];
  readonly volumes: readonly Volume[];
  readonly sandboxes: readonly Sandbox[];
}

/** @internal */
export interface PodContext {
  readonly isLive: boolean;
  /** What its node has listed in full since it started. */
  readonly listed: readonly Inventory[];

  readonly firstSeen: NodeEvent;
  /** The last time that the node itself, rather than the API, spoke of the pod. */
  readonly lastSeenOnNode: NodeEvent | null;
  /** The last news of it that passed between the kubelet and the API server. */
  readonly lastApiContact: NodeEvent | null;
  /** The report that named its finalizers. */
  readonly finalizersReport: NodeEvent | null;

  readonly addition: EventOf<'pod.added'> | null;
  readonly binding: EventOf<'pod.scheduled'> | null;
  readonly lastResize: EventOf<'pod.resized'> | null;
  readonly admission: EventOf<'pod.admitted'> | null;
  /** The first sign that it had got past its init containers. */
  readonly start: Input | null;
  /** Why the node itself ended it, if it did. */
  readonly disruption: EventOf<'pod.rejected' | 'pod.evicted' | 'pod.preempted'> | null;
  readonly reportedStatus: EventOf<'pod.status-reported'> | null;
  readonly mirror: EventOf<'mirror.created' | 'mirror.deleted'> | null;

  /** Recent failed creations, which a runtime may keep and mention again. */
  readonly failedSandboxIds: readonly SandboxId[];
  /** The latest sign that its cgroup exists, until there is one that it does not. */
  readonly cgroup: NodeEvent | null;

  /** The node's own word that no container runs. */
  readonly termination: NodeEvent | null;
  /** The node's own word that nothing runs and nothing is mounted. */
  readonly finish: EventOf<'pod.finished' | 'pod.directory-cleaned'> | null;
  readonly directoryCleaned: EventOf<'pod.directory-cleaned'> | null;

  /** What times its steps, beside the events that its parts keep. */
  readonly milestones: readonly NodeEvent[];

  readonly errors: PodErrors;
  readonly live: LivePod;
}

export interface Pod extends Entity, PodContext {}

/** A pod's context as the pod machine's actions get it, to change. */
export interface PodDraft extends Mutable<PodContext> {
  containers: Mutable<Container>[];
  readonly volumes: Mutable<Volume>[];
  sandboxes: Mutable<Sandbox>[];
}

/** A stretch of one node-level trouble. */
export interface Episode<Event extends NodeEvent = NodeEvent> {
  /** The start of the kubelet that first reported it, if that was seen. */
  readonly kubeletStart: Micros | null;
  reports: Streak<Event>;
  /** One of its reports was of something that holds until it is mended. */
  isLasting?: true;
  end: NodeEvent | null;
}

export interface Shutdown {
  readonly start: EventOf<'node.shutdown-started'> | null;
  failure: EventOf<'node.shutdown-failed'> | null;
  /** The kubelet's word that it finished or was cancelled, or its next start. */
  end: EventOf<'node.shutdown-finished' | 'node.shutdown-cancelled' | 'node.started'> | null;
  /** The pods that it set out to stop, and those of them that had not stopped by its end. */
  readonly asked: Pod[];
  unfinished: Pod[];
}

export interface ManifestHistory {
  removal: EventOf<'pod.removed'> | null;
  /** Each time that it was put back, or replaced. */
  readonly returns: Episode<EventOf<'pod.added'>>[];
}

export interface NodeState {
  readonly name: string | null;
  /** The time of the latest event. */
  readonly at: Micros;
  /** By UID. */
  readonly pods: ReadonlyMap<PodKey, Pod>;
}

/** @internal */
export interface NodeState {
  /** A live history is complete once listed. Evidence has gaps, so its silence proves nothing. */
  readonly isLive: boolean;
  kubeletVersion: string | null;
  runtime: string | null;
  runtimeVersion: string | null;
  rootDirectory: string | null;

  lastReboot: EventOf<'node.rebooted'> | null;
  /** Set from the deletion of its Node object until a Node of its name is Ready. */
  removal: EventOf<'node.removed'> | null;
  lastStart: EventOf<'node.started'> | null;
  /** Set from a stop until the next start. */
  stop: EventOf<'node.stopped'> | null;
  /** What has been listed in full since the last start. Evidence never lists anything. */
  readonly listed: Set<Inventory>;
  readiness: EventOf<'node.readiness-changed'> | null;
  /** Exits with an error, and starts that came hard on the last with no stop reported between. */
  readonly kubeletFailures: Episode<EventOf<'node.stopped' | 'node.started'>>[];
  /** Oldest first; only the last of each, or of each of its parts, can be open. */
  readonly impairments: Record<Subsystem, Episode<EventOf<'node.impaired'>>[]>;
  readonly pressures: Record<Pressure, Episode<EventOf<'node.pressure-raised'>>[]>;
  readonly shutdowns: Shutdown[];
  /** By the static pod's name, which outlasts each pod that its manifest makes. */
  readonly manifests: Map<string, ManifestHistory>;
  /** By their words, with the latest to be repeated last. */
  readonly unclassifiedErrors: Map<string, Streak<EventOf<'node.complained'>>>;
  readonly leases: Map<string, EventOf<'lease.listed'>>;
  readonly live: LiveNode;
}

export interface NodeDraft extends NodeState {
  name: string | null;
  at: Micros;
}
