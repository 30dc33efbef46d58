// What the engine asks of the world, and what it expects back. Every operation may be repeated:
// creating what exists and removing what is gone both succeed, except where a method says otherwise.
import type {
  ContainerId,
  Device,
  Micros,
  Operation,
  OperationOf,
  PodRef,
  PodUid,
  PodUsage,
  ProbeKind,
  SandboxId,
  SignalReading,
} from '../events/index.js';
import type { Condition, PodStatus } from '../projections/status/shape.js';

/** Polls and heartbeats. They are not on the tape; only the changes that they reveal are. */
export type Query =
  | { readonly kind: 'list-runtime'; readonly podUid?: PodUid }
  | { readonly kind: 'check-runtime' }
  | { readonly kind: 'list-images' }
  | { readonly kind: 'list-volumes' }
  | { readonly kind: 'list-devices' }
  | { readonly kind: 'list-cgroups' }
  | { readonly kind: 'read-stats' }
  | { readonly kind: 'renew-lease' }
  | {
      readonly kind: 'report-node';
      readonly conditions: readonly Condition[];
      /** The whole of `status.volumesInUse`. Where it is absent, the Node's own list stays. */
      readonly volumesInUse?: readonly string[];
    }
  | {
      readonly kind: 'probe';
      readonly pod: PodRef;
      readonly id: ContainerId;
      readonly name: string;
      readonly probe: ProbeKind;
      readonly podIp?: string;
      readonly timeoutSeconds: number;
    };

/** A request as the engine makes it, before `isAddressed` has been asked. */
export type DraftRequest =
  | Exclude<Operation, { kind: 'write-status' }>
  | (OperationOf<'write-status'> & { readonly status: PodStatus })
  | Query;

/** Evidence may not give a pod's UID, but a running node knows every pod by it. */
export type LivePodRef = PodRef & { readonly uid: PodUid };

type Addressed<Draft> = Draft extends { readonly pod: PodRef }
  ? Draft & { readonly pod: LivePodRef }
  : Draft;

export type Request = Addressed<DraftRequest>;
export type RequestKind = Request['kind'];
export type RequestOf<Kind extends RequestKind> = Extract<Request, { kind: Kind }>;

export const isAddressed = (request: DraftRequest): request is Request =>
  !('pod' in request) || request.pod === undefined || request.pod.uid !== undefined;

export interface RuntimeSandbox {
  readonly id: SandboxId;
  /** With its UID, namespace and name, from the sandbox's labels. */
  readonly pod: PodRef;
  readonly attempt: number;
  readonly ready: boolean;
  readonly ip?: string;
  readonly hostNetwork?: boolean;
}

export interface ContainerExit {
  readonly exitCode: number;
  /** `Completed`, `Error`, `OOMKilled`, `StartError`… */
  readonly reason?: string;
  readonly finishedAt?: Micros;
}

export interface RuntimeContainer {
  readonly id: ContainerId;
  readonly pod: PodRef;
  readonly sandboxId: SandboxId;
  readonly name: string;
  readonly attempt: number;
  readonly state: 'created' | 'running' | 'exited' | 'unknown';
  /** Exactly as `create-container` gave it. A container whose image differs is restarted. */
  readonly image?: string;
  readonly imageRef?: string;
  readonly startedAt?: Micros;
  /** Present once it has exited. */
  readonly exit?: ContainerExit;
}

/**
 * The runtime as it was at some moment between the request and the reply. Returning the very same
 * object as last time says that nothing has changed, and spares the engine the comparison.
 */
export interface RuntimeListing {
  readonly sandboxes: readonly RuntimeSandbox[];
  readonly containers: readonly RuntimeContainer[];
}

export interface ImageListing {
  readonly images: readonly {
    readonly imageRef: string;
    readonly bytes: number;
    /** Pinned by the runtime, the sandbox image, or used by any container that it has. */
    readonly inUse: boolean;
  }[];
  readonly capacityBytes: number;
  readonly availableBytes: number;
}

/** A pod's directory, and the volumes in it that are, or may be, set up. */
export interface PodDirectory {
  readonly uid: PodUid;
  readonly volumes: readonly string[];
}

export interface ResolvedClaim extends Device {
  /** ReadWriteOncePod is its only access mode. */
  readonly singlePod: boolean;
}

/** A device that is, or may be, staged or published on this node. */
export interface ListedDevice extends Device {
  /** Where it may be published, by the names that `listVolumes` gives. None, if it is only staged. */
  readonly users: readonly { readonly uid: PodUid; readonly name: string }[];
}

export interface CpuSample {
  /** A container's ID, or any other name for something that uses CPU. */
  readonly id: string;
  readonly at: Micros;
  readonly usageCoreNanoSeconds: number;
  /** The runtime's own figure, if it gives one. */
  readonly usageNanoCores?: number;
}

export interface NodeStats {
  readonly signals: readonly SignalReading[];
  readonly pods: readonly PodUsage[];
  readonly cpu: readonly CpuSample[];
  /** Whether `imagefs` is another file system than `nodefs`. */
  readonly hasImageDisk?: boolean;
}

/** The replies that carry something. Every other request is answered with nothing. */
interface Replies {
  'run-sandbox': { readonly id: SandboxId; readonly ip?: string };
  'pull-image': { readonly imageRef: string; readonly wasPresent: boolean };
  'create-container': { readonly id: ContainerId };
  /** How it ended, or null if the runtime no longer has it. */
  'stop-container': ContainerExit | null;
  /** Null if the object is gone, or its name now belongs to another UID. */
  'write-status': { readonly resourceVersion: string } | null;
  'create-mirror': { readonly uid: PodUid };
  'list-runtime': RuntimeListing;
  'check-runtime': { readonly networkReady: boolean; readonly message?: string };
  'list-images': ImageListing;
  'list-volumes': readonly PodDirectory[];
  /** Null if the claim's volume is nothing that pods share, so that mounting it is all there is. */
  'resolve-volume': ResolvedClaim | null;
  'list-devices': readonly ListedDevice[];
  'list-cgroups': readonly PodUid[];
  'read-stats': NodeStats;
  probe: { readonly passed: boolean; readonly message?: string };
}
export type ReplyOf<Kind extends RequestKind> = Kind extends keyof Replies ? Replies[Kind] : void;

/** What a port rejects with, when it has more to say than a message. No message may hold a secret. */
export class PortError extends Error {
  override readonly name = 'PortError';

  constructor(
    message: string,
    readonly details: {
      /** The kubelet's word for it, such as `CreateContainerConfigError` or `InvalidImageName`. */
      readonly reason?: string;
      /** The connection broke or timed out, so the work may have been done, or may still be. */
      readonly uncertain?: boolean;
    } = {},
  ) {
    super(message);
  }
}

/** `signal` aborts when the engine has stopped waiting for the reply. */
type Method<Kind extends RequestKind> = (
  request: RequestOf<Kind>,
  signal: AbortSignal,
) => Promise<ReplyOf<Kind>>;

/** Follows CRI. */
export interface RuntimePort {
  /** Fails if the pod already has a sandbox of that attempt. */
  readonly runSandbox: Method<'run-sandbox'>;
  /** Kills what is left in it, and releases its network. */
  readonly stopSandbox: Method<'stop-sandbox'>;
  readonly removeSandbox: Method<'remove-sandbox'>;
  /** Applies the pull policy, so it may pull nothing. */
  readonly pullImage: Method<'pull-image'>;
  /** Fails if the pod already has a container of that name and attempt. */
  readonly createContainer: Method<'create-container'>;
  readonly startContainer: Method<'start-container'>;
  /**
   * Changes the limits of a running container, and refuses to lower its memory limit below what it
   * uses. Without this method no pod is resized in place.
   */
  readonly updateContainer?: Method<'update-container'>;
  /** Answers once the container has exited, killing it when the grace period is over. */
  readonly stopContainer: Method<'stop-container'>;
  /** Removes its log too. */
  readonly removeContainer: Method<'remove-container'>;
  readonly listRuntime: Method<'list-runtime'>;
  readonly checkRuntime: Method<'check-runtime'>;
}

export interface ImagePort {
  readonly listImages: Method<'list-images'>;
  readonly removeImage: Method<'remove-image'>;
}

export interface VolumePort {
  /** Fails at once if something is missing. Repeated for every volume in use after each start. */
  readonly mountVolume: Method<'mount-volume'>;
  readonly unmountVolume: Method<'unmount-volume'>;
  /** Removes the pod's directory and its logs. Fails if anything in it is still mounted. */
  readonly removeDirectory: Method<'remove-directory'>;
  readonly listVolumes: Method<'list-volumes'>;
}

/**
 * Follows CSI, for claims. The volume port's `mountVolume` and `unmountVolume` publish and unpublish,
 * and are then given the device's `uniqueName`. No two of those and of stage and unstage overlap
 * for one device. All but `resolveVolume` are repeated for every claim in use after each start.
 */
export interface DevicePort {
  /** Finds the PersistentVolume of a claim or a generic ephemeral volume. Changes nothing. */
  readonly resolveVolume: Method<'resolve-volume'>;
  /**
   * Answers once the device is attached to this node, by a reading made after this call began. It
   * is called only when the Node lists the device as in use. Rejects if attaching has failed.
   */
  readonly awaitAttachment: Method<'await-attachment'>;
  /** Before it does anything, it leaves a trace that `listDevices` will find after a crash. */
  readonly stageVolume: Method<'stage-volume'>;
  /** Follows every try at staging, failed ones too. The pods and the claim may be long gone. */
  readonly unstageVolume: Method<'unstage-volume'>;
  /** Goes by what is on the node, and needs neither a driver nor the API server. */
  readonly listDevices: Method<'list-devices'>;
}

export interface CgroupPort {
  readonly createCgroup: Method<'create-cgroup'>;
  /** As `updateContainer`, for the pod as a whole. */
  readonly updateCgroup?: Method<'update-cgroup'>;
  readonly removeCgroup: Method<'remove-cgroup'>;
  readonly weighQosCgroups: Method<'weigh-qos-cgroups'>;
  readonly listCgroups: Method<'list-cgroups'>;
}

/** Never called on a node without the `api` source. */
export interface ApiPort {
  /** Leaves other writers' conditions alone. */
  readonly writeStatus: Method<'write-status'>;
  /** Succeeds too if the object is gone, or its name now belongs to another UID. */
  readonly deletePod: Method<'delete-pod'>;
  /** Fails if the name is taken. */
  readonly createMirror: Method<'create-mirror'>;
  /** Registers the node first, if need be. */
  readonly reportNode: Method<'report-node'>;
  readonly renewLease: Method<'renew-lease'>;
}

export interface ProbePort {
  /**
   * Fails a probe that outlasts `timeoutSeconds`, and rejects only if it could not be run. The engine
   * waits half a second more, or two minutes for a command, and then counts a failure.
   */
  readonly probe: Method<'probe'>;
  /** Rejects if the hook failed. */
  readonly runHook: Method<'run-hook'>;
}

export interface StatsPort {
  readonly readStats: Method<'read-stats'>;
}

export interface ExtensionPort {
  readonly custom: Method<'custom'>;
}

export type Ports = RuntimePort &
  ImagePort &
  VolumePort &
  Partial<DevicePort> &
  CgroupPort &
  ApiPort &
  ProbePort &
  StatsPort &
  ExtensionPort;
