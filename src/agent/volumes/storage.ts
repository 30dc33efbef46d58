import { Devices } from '../csi/devices.js';
import { NodePlugin } from '../csi/node-plugin.js';
import { PluginManager } from '../csi/plugins.js';
import { CsiVolumes } from '../csi/volumes.js';
import type { Cluster } from '../api/cluster.js';
import type { Host } from '../host.js';
import { PodVolumes } from './pod-volumes.js';

/** Asks the attach-detach controller to attach this node's volumes, and to heed `volumesInUse`. */
export const STORAGE_ANNOTATIONS = {
  'volumes.kubernetes.io/controller-managed-attach-detach': 'true',
};

export interface NodeStorage {
  readonly plugins: PluginManager;
  readonly csi: CsiVolumes;
  readonly volumes: PodVolumes;
  readonly devices: Devices;
}

/** The adapters for volumes, joined. No driver is known until `plugins` is started. */
export function nodeStorageOf(
  host: Omit<Host, 'config' | 'cgroups'>,
  cluster?: Cluster,
): NodeStorage {
  const plugins = new PluginManager(host.layout, cluster?.csiNode, host.log);
  const nodePlugin = new NodePlugin(host, plugins);
  const csi = new CsiVolumes(host, nodePlugin, cluster?.events);
  return {
    plugins,
    csi,
    volumes: new PodVolumes(host, csi),
    devices: new Devices(host, plugins, nodePlugin),
  };
}
