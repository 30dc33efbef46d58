import type { Layout } from '../layout.js';
import type { PodManifest, VolumeManifest } from '../../node/pods/manifest.js';

const PLUGINS = [
  ['emptyDir', 'empty-dir'],
  ['hostPath', 'host-path'],
  ['configMap', 'configmap'],
  ['secret', 'secret'],
  ['downwardAPI', 'downward-api'],
  ['projected', 'projected'],
] as const;

export function volumeNamed(pod: PodManifest, name: string): VolumeManifest {
  const volume = pod.spec.volumes?.find((candidate) => candidate.name === name);
  if (!volume) throw new Error(`The pod has no volume named "${name}"`);
  return volume;
}

/** A generic ephemeral volume is a claim that a controller makes for the pod. */
export const isClaim = ({ persistentVolumeClaim, ephemeral }: VolumeManifest): boolean =>
  Boolean(persistentVolumeClaim ?? ephemeral);

/** The agent writes its files, and containers only read them. */
export const isProjection = (volume: VolumeManifest): boolean =>
  !volume.emptyDir && !volume.hostPath && !volume.csi && !isClaim(volume);

/** For a hostPath volume this stays empty: it only shows that the volume is in use. */
export function volumePathOf(layout: Layout, pod: PodManifest, volume: VolumeManifest): string {
  const [, plugin] = PLUGINS.find(([kind]) => volume[kind]) ?? [];
  if (!plugin) throw new Error(`The kind of volume "${volume.name}" is not supported`);
  return layout.volume(pod.metadata.uid, `kubernetes.io~${plugin}`, volume.name);
}
