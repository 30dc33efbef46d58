// From a pod's claim to its PersistentVolume, with the checks of the kubelet's `createVolumeSpec`.
import * as t from 'io-ts';
import { decodeObject, resourcePath, type ApiClient } from '../../cluster/api/client.js';
import { matchesNodeSelector } from '../../engine/index.js';
import { isRecord, NodeSelector, struct } from '../../events/index.js';
import { fieldsOf } from '../../node/pods/defaults.js';
import type { PodManifest, VolumeManifest } from '../../node/pods/manifest.js';
import type { BoundVolume } from '../pods/references.js';

const StringMap = t.record(t.string, t.string);
const Owner = struct({ uid: t.string }, { controller: t.boolean });

const Claim = struct(
  {
    metadata: struct(
      { uid: t.string },
      { deletionTimestamp: t.string, ownerReferences: t.readonlyArray(Owner) },
    ),
    spec: struct({}, { volumeName: t.string }),
  },
  {
    status: struct(
      {},
      { phase: t.string, conditions: t.readonlyArray(struct({ type: t.string })) },
    ),
  },
);

const SecretRef = struct({ namespace: t.string, name: t.string });
const Csi = struct(
  { driver: t.string, volumeHandle: t.string },
  {
    fsType: t.string,
    volumeAttributes: StringMap,
    nodeStageSecretRef: SecretRef,
    nodePublishSecretRef: SecretRef,
  },
);

const PersistentVolume = struct({
  metadata: struct({}, { annotations: StringMap }),
  spec: struct(
    {},
    {
      claimRef: struct({}, { uid: t.string }),
      nodeAffinity: struct({}, { required: NodeSelector }),
      volumeMode: t.string,
      accessModes: t.readonlyArray(t.string),
      csi: Csi,
      mountOptions: t.readonlyArray(t.string),
      local: struct({ path: t.string }),
      hostPath: struct({ path: t.string }, { type: t.string }),
    },
  ),
});

const LabelledNode = struct({ metadata: struct({}, { labels: StringMap }) });

/** The objects in a PersistentVolume's spec that are not its source. */
const BESIDE_SOURCE = ['capacity', 'claimRef', 'nodeAffinity'];
const GID_ANNOTATION = 'pv.beta.kubernetes.io/gid';

async function bindingOf(client: ApiClient, pod: PodManifest, volume: VolumeManifest) {
  const { namespace, name: podName, uid } = pod.metadata;
  const name = volume.persistentVolumeClaim?.claimName ?? `${podName}-${volume.name}`;
  const subject = `PVC ${namespace}/${name}`;
  const object = await client.find(resourcePath('persistentvolumeclaims', namespace, name));
  if (!object) throw new Error(`${subject} not found`);
  const { metadata, spec, status } = decodeObject(Claim, object);
  const isOwned = metadata.ownerReferences?.some((owner) => owner.controller && owner.uid === uid);
  if (volume.ephemeral && !isOwned) {
    throw new Error(
      `${subject} was not created for pod ${namespace}/${podName} (pod is not owner)`,
    );
  }
  if (status?.phase !== 'Bound' || !spec.volumeName) throw new Error(`${subject} is not bound`);
  const isDeleted = metadata.deletionTimestamp !== undefined;
  const awaitsExpansion = status.conditions?.some(({ type }) => type === 'FileSystemResizePending');
  return {
    subject,
    claimUid: metadata.uid,
    volumeName: spec.volumeName,
    isDeleted,
    awaitsExpansion,
  };
}

/** A pod that names its node has passed no scheduler, and the same path here holds other data. */
async function isOnNode(client: ApiClient, selector: NodeSelector, nodeName: string) {
  const node = await client.request('GET', `/api/v1/nodes/${encodeURIComponent(nodeName)}`);
  return matchesNodeSelector(
    selector,
    decodeObject(LabelledNode, node).metadata.labels ?? {},
    nodeName,
  );
}

const csiSourceOf = (csi: t.TypeOf<typeof Csi>) => ({
  driver: csi.driver,
  handle: csi.volumeHandle,
  fsType: csi.fsType ?? '',
  attributes: csi.volumeAttributes ?? {},
  stageSecret: csi.nodeStageSecretRef,
  publishSecret: csi.nodePublishSecretRef,
});

export async function boundVolumeOf(
  client: ApiClient,
  pod: PodManifest,
  volume: VolumeManifest,
  use?: 'first',
): Promise<BoundVolume> {
  const { subject, claimUid, volumeName, ...claim } = await bindingOf(client, pod, volume);
  if (use === 'first' && claim.isDeleted) throw new Error(`${subject} is being deleted`);
  const path = `/api/v1/persistentvolumes/${encodeURIComponent(volumeName)}`;
  const object = await client.request('GET', path);
  const { metadata, spec } = decodeObject(PersistentVolume, object);
  const {
    claimRef,
    nodeAffinity,
    local,
    hostPath,
    csi,
    accessModes = [],
    mountOptions = [],
  } = spec;
  const unsupported = (what: string) =>
    new Error(`PersistentVolume "${volumeName}" needs what this node does not support: ${what}`);

  if (claimRef?.uid !== claimUid) {
    throw new Error(`PersistentVolume "${volumeName}" is not bound to ${subject}`);
  }
  const required = use === 'first' && nodeAffinity?.required;
  if (required && !(await isOnNode(client, required, pod.spec.nodeName ?? ''))) {
    throw new Error(
      `MountVolume.NodeAffinity check failed for volume "${volumeName}" : no matching NodeSelectorTerms`,
    );
  }
  if (spec.volumeMode === 'Block') throw unsupported('volumeMode: Block');
  if (metadata.annotations?.[GID_ANNOTATION]) throw unsupported(`the annotation ${GID_ANNOTATION}`);
  const terms = {
    name: volumeName,
    accessModes,
    mountOptions,
    awaitsExpansion: claim.awaitsExpansion,
  };
  if (local) return { kind: 'local', ...terms, ...local };
  if (hostPath) return { kind: 'hostPath', ...terms, ...hostPath };
  if (csi) return { kind: 'csi', ...terms, ...csiSourceOf(csi) };
  const [source = 'unknown'] =
    Object.entries(fieldsOf(fieldsOf(object).spec)).find(
      ([key, value]) => isRecord(value) && !BESIDE_SOURCE.includes(key),
    ) ?? [];
  throw unsupported(`${source} volumes`);
}
