import * as t from 'io-ts';
import { Integer, struct } from '../../events/index.js';
import type { PodManifest, VolumeManifest } from '../../node/pods/manifest.js';

export type ObjectKind = 'secret' | 'configmap';

/** The keys of a Secret or a ConfigMap. */
export interface ObjectData {
  readonly values: ReadonlyMap<string, Buffer>;
  /** A ConfigMap's `binaryData`, which reaches volumes but not the environment. */
  readonly binaryValues: ReadonlyMap<string, Buffer>;
}

export interface TokenRequest {
  readonly audience?: string;
  readonly expirationSeconds?: number;
}

export interface IssuedToken {
  readonly token: string;
  readonly expirationTimestamp: string;
}

export interface ServiceAddress {
  readonly namespace: string;
  readonly name: string;
  readonly ip: string;
  readonly ports: readonly { name?: string; port: number; protocol?: string }[];
}

export interface SecretName {
  readonly namespace: string;
  readonly name: string;
}

interface VolumeTerms {
  readonly name: string;
  readonly accessModes: readonly string[];
  readonly mountOptions: readonly string[];
  /** The disk has grown, and its claim waits for a node to grow the file system. */
  readonly awaitsExpansion?: boolean;
}

export interface CsiSource extends VolumeTerms {
  readonly driver: string;
  readonly handle: string;
  readonly fsType: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly stageSecret?: SecretName;
  readonly publishSecret?: SecretName;
}

/** A PersistentVolume. */
export type BoundVolume =
  | (VolumeTerms & { readonly kind: 'local'; readonly path: string })
  | (VolumeTerms & { readonly kind: 'hostPath'; readonly path: string; readonly type?: string })
  | (CsiSource & { readonly kind: 'csi' });

export const CsiDriverSpec = struct(
  {},
  {
    attachRequired: t.boolean,
    podInfoOnMount: t.boolean,
    requiresRepublish: t.boolean,
    fsGroupPolicy: t.string,
    volumeLifecycleModes: t.readonlyArray(t.string),
    tokenRequests: t.readonlyArray(struct({}, { audience: t.string, expirationSeconds: Integer })),
    serviceAccountTokenInSecrets: t.boolean,
  },
);
export type CsiDriverSpec = t.TypeOf<typeof CsiDriverSpec>;

/** A VolumeAttachment. */
export interface Attachment {
  readonly isAttached: boolean;
  readonly publishContext: Readonly<Record<string, string>>;
  readonly error?: string;
}

/** What pods refer to in the cluster, fetched at the moment of use. */
export interface References {
  /** Undefined when there is no such object in the pod's namespace. */
  object(pod: PodManifest, kind: ObjectKind, name: string): Promise<ObjectData | undefined>;
  token(pod: PodManifest, request: TokenRequest): Promise<IssuedToken>;
  services(pod: PodManifest): Promise<readonly ServiceAddress[]>;
  runtimeHandler(runtimeClassName: string): Promise<string>;
  /**
   * Throws unless the volume's claim is bound to one that the pod may use. Before its first use, the
   * claim must not be on its way out either, and the volume must be within this node's reach.
   */
  boundVolume(pod: PodManifest, volume: VolumeManifest, use?: 'first'): Promise<BoundVolume>;
  /** Empty for a driver that has no CSIDriver object. */
  csiDriver(name: string): Promise<CsiDriverSpec>;
  attachment(name: string): Promise<Attachment | undefined>;
  /** The unique names in the Node's `volumesAttached`, as of now. */
  attachedVolumes(nodeName: string): Promise<readonly string[]>;
  driverSecret(secret: SecretName): Promise<Readonly<Record<string, string>>>;
  /** Drops whatever was kept for the pod's sake. */
  release(podUid: string): void;
}

const needsCluster = (): Promise<never> => Promise.reject(new Error('this node has no API server'));

export const noReferences: References = {
  object: needsCluster,
  token: needsCluster,
  runtimeHandler: needsCluster,
  boundVolume: needsCluster,
  csiDriver: needsCluster,
  attachment: needsCluster,
  attachedVolumes: needsCluster,
  driverSecret: needsCluster,
  services: () => Promise.resolve([]),
  release: () => undefined,
};

/** An object that the pod needs, or undefined if it is both missing and optional. */
export async function referencedObject(
  references: References,
  pod: PodManifest,
  kind: ObjectKind,
  { name, optional }: { readonly name: string; readonly optional?: boolean },
): Promise<ObjectData | undefined> {
  const object = await references.object(pod, kind, name);
  if (!object && !optional) throw new Error(`${kind} "${name}" not found`);
  return object;
}
