// The part of CSI 1.x (csi.v1) and of the kubelet's plugin registration that the agent uses.
import { bool, enumeration, int64, message, repeated, rpc } from '../cri/protobuf.js';
import { string, stringMap, type Write } from '../cri/protobuf.js';

const registration = (method: string) => `pluginregistration.Registration/${method}`;
const node = (method: string) => `csi.v1.Node/${method}`;

const AccessMode = enumeration(
  'Mode',
  'UNKNOWN',
  'SINGLE_NODE_WRITER',
  'SINGLE_NODE_READER_ONLY',
  'MULTI_NODE_READER_ONLY',
  'MULTI_NODE_SINGLE_WRITER',
  'MULTI_NODE_MULTI_WRITER',
  'SINGLE_NODE_SINGLE_WRITER',
  'SINGLE_NODE_MULTI_WRITER',
);

const MountVolume = message('MountVolume', {
  fsType: [1, string],
  mountFlags: [2, repeated(string)],
  volumeMountGroup: [3, string],
});

const VolumeCapability = message('VolumeCapability', {
  mount: [2, MountVolume],
  accessMode: [3, message('AccessMode', { mode: [1, AccessMode] })],
});
export type VolumeCapability = Write<typeof VolumeCapability>;

const NodeCapability = enumeration(
  'Type',
  'UNKNOWN',
  'STAGE_UNSTAGE_VOLUME',
  'GET_VOLUME_STATS',
  'EXPAND_VOLUME',
  'VOLUME_CONDITION',
  'SINGLE_NODE_MULTI_WRITER',
  'VOLUME_MOUNT_GROUP',
);
export type NodeCapability = Write<typeof NodeCapability>;

const NodeServiceCapability = message('NodeServiceCapability', {
  rpc: [1, message('RPC', { type: [1, NodeCapability] })],
});

export const CSI_CALLS = {
  getInfo: rpc(
    registration('GetInfo'),
    {},
    {
      type: [1, string],
      name: [2, string],
      endpoint: [3, string],
      supportedVersions: [4, repeated(string)],
    },
  ),
  notifyRegistrationStatus: rpc(
    registration('NotifyRegistrationStatus'),
    { pluginRegistered: [1, bool], error: [2, string] },
    {},
  ),

  nodeGetInfo: rpc(
    node('NodeGetInfo'),
    {},
    {
      nodeId: [1, string],
      maxVolumesPerNode: [2, int64],
      accessibleTopology: [3, message('Topology', { segments: [1, stringMap] })],
    },
  ),
  nodeGetCapabilities: rpc(
    node('NodeGetCapabilities'),
    {},
    { capabilities: [1, repeated(NodeServiceCapability)] },
  ),
  nodeStageVolume: rpc(
    node('NodeStageVolume'),
    {
      volumeId: [1, string],
      publishContext: [2, stringMap],
      stagingTargetPath: [3, string],
      volumeCapability: [4, VolumeCapability],
      secrets: [5, stringMap],
      volumeContext: [6, stringMap],
    },
    {},
  ),
  nodeUnstageVolume: rpc(
    node('NodeUnstageVolume'),
    { volumeId: [1, string], stagingTargetPath: [2, string] },
    {},
  ),
  nodePublishVolume: rpc(
    node('NodePublishVolume'),
    {
      volumeId: [1, string],
      publishContext: [2, stringMap],
      stagingTargetPath: [3, string],
      targetPath: [4, string],
      volumeCapability: [5, VolumeCapability],
      readonly: [6, bool],
      secrets: [7, stringMap],
      volumeContext: [8, stringMap],
    },
    {},
  ),
  nodeUnpublishVolume: rpc(
    node('NodeUnpublishVolume'),
    { volumeId: [1, string], targetPath: [2, string] },
    {},
  ),
};
