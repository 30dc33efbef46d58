// From Kubernetes' objects to the fields of a driver's requests.
import type { PodManifest, VolumeManifest } from '../../node/pods/manifest.js';
import type { CsiDriverSpec, CsiSource, References } from '../pods/references.js';
import type { NodeCapability, VolumeCapability } from './calls.js';
import { inlineHandleOf } from './names.js';

type Strings = Readonly<Record<string, string>>;
type Capabilities = ReadonlySet<NodeCapability>;

/** An inline volume, described as a PersistentVolume would be. */
export function inlineSourceOf(
  { metadata: { uid, namespace } }: PodManifest,
  name: string,
  csi: NonNullable<VolumeManifest['csi']>,
): CsiSource {
  const secret = csi.nodePublishSecretRef?.name;
  return {
    name,
    driver: csi.driver,
    handle: inlineHandleOf(uid, name),
    fsType: csi.fsType ?? '',
    attributes: csi.volumeAttributes ?? {},
    accessModes: ['ReadWriteOnce'],
    mountOptions: [],
    publishSecret: secret ? { namespace, name: secret } : undefined,
  };
}

/** The volume's first access mode decides, whatever the claim asked for. */
function accessModeOf({ accessModes: [first] }: CsiSource, capabilities: Capabilities) {
  if (first === 'ReadOnlyMany') return 'MULTI_NODE_READER_ONLY';
  if (first === 'ReadWriteMany') return 'MULTI_NODE_MULTI_WRITER';
  if (!capabilities.has('SINGLE_NODE_MULTI_WRITER')) return 'SINGLE_NODE_WRITER';
  return first === 'ReadWriteOncePod' ? 'SINGLE_NODE_SINGLE_WRITER' : 'SINGLE_NODE_MULTI_WRITER';
}

export function volumeCapabilityOf(
  pod: PodManifest,
  source: CsiSource,
  capabilities: Capabilities,
): VolumeCapability {
  const fsGroup = pod.spec.securityContext?.fsGroup;
  const volumeMountGroup = capabilities.has('VOLUME_MOUNT_GROUP') ? fsGroup?.toString() : undefined;
  return {
    mount: { fsType: source.fsType, mountFlags: source.mountOptions, volumeMountGroup },
    accessMode: { mode: accessModeOf(source, capabilities) },
  };
}

/** Is `fsGroup` the node's to apply (the kubelet's `supportsFSGroup`)? */
export function isOwnershipManaged(
  { fsType, accessModes }: CsiSource,
  { fsGroupPolicy }: CsiDriverSpec,
  capabilities: Capabilities,
): boolean {
  if (capabilities.has('VOLUME_MOUNT_GROUP') || fsGroupPolicy === 'None') return false;
  const isSingleNode = accessModes.some((mode) => mode.startsWith('ReadWriteOnce'));
  return fsGroupPolicy === 'File' || (fsType !== '' && isSingleNode);
}

export const podInfoOf = ({ metadata, spec }: PodManifest, isInline: boolean): Strings => ({
  'csi.storage.k8s.io/pod.name': metadata.name,
  'csi.storage.k8s.io/pod.namespace': metadata.namespace,
  'csi.storage.k8s.io/pod.uid': metadata.uid,
  'csi.storage.k8s.io/serviceAccount.name': spec.serviceAccountName ?? '',
  'csi.storage.k8s.io/ephemeral': String(isInline),
});

/** The pod's tokens for the audiences that the driver asks for: as a field, and each by itself. */
export async function tokensOf(
  references: References,
  pod: PodManifest,
  spec: CsiDriverSpec,
): Promise<{ field?: Strings; values: Strings }> {
  const issued = await Promise.all(
    (spec.tokenRequests ?? []).map(
      async (request) => [request.audience ?? '', await references.token(pod, request)] as const,
    ),
  );
  const json = JSON.stringify(Object.fromEntries(issued));
  return {
    field: issued.length > 0 ? { 'csi.storage.k8s.io/serviceAccount.tokens': json } : undefined,
    values: Object.fromEntries(issued.map(([audience, { token }]) => [audience, token])),
  };
}
