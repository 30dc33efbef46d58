// The conversation between the engine and whatever drives it.
import { messageOf, type Fact, type Micros, type NodeEvent } from '../events/index.js';
import type { PodUid } from '../events/index.js';
import { scrubError } from '../events/scrub.js';
import type { NodeFrame } from '../projections/projection.js';
import { PortError } from './ports.js';
import type { Ports, ReplyOf, Request, RequestKind, RequestOf } from './ports.js';

export interface Call {
  /** An operation's ID on the tape. Queries have negative IDs. */
  readonly id: number;
  readonly request: Request;
  /** When the engine will stop waiting. A later reply is ignored. */
  readonly deadline: Micros;
}

export type Reply<Kind extends RequestKind = RequestKind> = {
  [K in Kind]: {
    readonly type: 'replied';
    readonly id: number;
    readonly kind: K;
    readonly value: ReplyOf<K>;
  };
}[Kind];

export interface Failure {
  readonly type: 'failed';
  readonly id: number;
  readonly error: string;
  readonly reason?: string;
  /** The work may have been done all the same. */
  readonly uncertain?: boolean;
}

export type WatchedSource = 'api' | 'file';

/** Pods and nodes are Kubernetes objects as their source gave them. The engine decodes them. */
export type Observation =
  | Reply
  | Failure
  /** Every pod that the source has for this node. Never report a failed list as an empty one. */
  | {
      readonly type: 'pods-listed';
      readonly source: WatchedSource;
      readonly pods: readonly unknown[];
    }
  | { readonly type: 'pod-changed'; readonly source: WatchedSource; readonly pod: unknown }
  | { readonly type: 'pod-deleted'; readonly source: WatchedSource; readonly pod: unknown }
  | { readonly type: 'node-changed'; readonly node: unknown }
  /** A hint to list the runtime, or one pod of it, without waiting for the next relist. */
  | { readonly type: 'runtime-changed'; readonly podUid?: PodUid }
  /** Anything else that belongs on the tape, such as `node.described` or an extension's fact. */
  | { readonly type: 'fact'; readonly fact: Fact };

/** What a driver must do next: commit the records, then make the calls, then set its one timer. */
export interface Step {
  readonly records: readonly NodeEvent[];
  readonly calls: readonly Call[];
  /** Calls that the engine no longer waits for. */
  readonly abandoned: readonly number[];
  readonly wakeAt: Micros;
  /** What the records changed, for projections. Null if there are none. */
  readonly frame: NodeFrame | null;
  /** Observations that could not be used, in words for a log. */
  readonly warnings: readonly string[];
}

const METHODS: { [K in RequestKind]: (ports: Ports) => Handler<K> | undefined } = {
  'create-cgroup': (ports) => ports.createCgroup,
  'update-cgroup': (ports) => ports.updateCgroup,
  'remove-cgroup': (ports) => ports.removeCgroup,
  'weigh-qos-cgroups': (ports) => ports.weighQosCgroups,
  'list-cgroups': (ports) => ports.listCgroups,
  'mount-volume': (ports) => ports.mountVolume,
  'unmount-volume': (ports) => ports.unmountVolume,
  'remove-directory': (ports) => ports.removeDirectory,
  'list-volumes': (ports) => ports.listVolumes,
  'resolve-volume': (ports) => ports.resolveVolume,
  'await-attachment': (ports) => ports.awaitAttachment,
  'stage-volume': (ports) => ports.stageVolume,
  'unstage-volume': (ports) => ports.unstageVolume,
  'list-devices': (ports) => ports.listDevices,
  'run-sandbox': (ports) => ports.runSandbox,
  'stop-sandbox': (ports) => ports.stopSandbox,
  'remove-sandbox': (ports) => ports.removeSandbox,
  'pull-image': (ports) => ports.pullImage,
  'remove-image': (ports) => ports.removeImage,
  'create-container': (ports) => ports.createContainer,
  'start-container': (ports) => ports.startContainer,
  'update-container': (ports) => ports.updateContainer,
  'stop-container': (ports) => ports.stopContainer,
  'remove-container': (ports) => ports.removeContainer,
  'list-runtime': (ports) => ports.listRuntime,
  'check-runtime': (ports) => ports.checkRuntime,
  'list-images': (ports) => ports.listImages,
  'write-status': (ports) => ports.writeStatus,
  'delete-pod': (ports) => ports.deletePod,
  'create-mirror': (ports) => ports.createMirror,
  'report-node': (ports) => ports.reportNode,
  'renew-lease': (ports) => ports.renewLease,
  probe: (ports) => ports.probe,
  'run-hook': (ports) => ports.runHook,
  'read-stats': (ports) => ports.readStats,
  custom: (ports) => ports.custom,
};

type Handler<K extends RequestKind> = (
  request: RequestOf<K>,
  signal: AbortSignal,
) => Promise<ReplyOf<K>>;

async function ask<K extends RequestKind>(
  ports: Ports,
  id: number,
  kind: K,
  request: RequestOf<K>,
  signal: AbortSignal,
): Promise<Reply<K>> {
  const method: Handler<K> | undefined = METHODS[kind](ports);
  if (!method) throw new Error(`No port serves ${kind}`);
  return { type: 'replied', id, kind, value: await method.call(ports, request, signal) };
}

/** Makes a call on the port that serves it. It never rejects: a failure is an observation too. */
export async function perform(
  ports: Ports,
  { id, request }: Call,
  signal: AbortSignal,
): Promise<Reply | Failure> {
  try {
    return await ask(ports, id, request.kind, request, signal);
  } catch (error) {
    const details = error instanceof PortError ? error.details : {};
    return { type: 'failed', id, error: scrubError(messageOf(error)), ...details };
  }
}
