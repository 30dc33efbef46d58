import { lstat } from 'node:fs/promises';
import { refOf, type PodManifest, type VolumeManifest } from '../../node/pods/manifest.js';
import type { EventRecorder } from '../api/events.js';
import { unlessMissing } from '../files.js';
import type { Host } from '../host.js';
import type { CsiSource } from '../pods/references.js';
import { publicationOf } from './directories.js';
import type { CsiUse, NodePlugin } from './node-plugin.js';

/** A pod may name one claim twice, and it is published once: read-only if both say so. */
function isPublishedReadOnly({ spec }: PodManifest, volume: VolumeManifest): boolean {
  const claimName = volume.persistentVolumeClaim?.claimName;
  if (claimName === undefined) return volume.csi?.readOnly ?? false;
  const claims = (spec.volumes ?? []).flatMap((other) => other.persistentVolumeClaim ?? []);
  return claims.every((claim) => claim.claimName !== claimName || claim.readOnly);
}

/** What a container is to mount, or undefined if the volume has not been published. */
export async function publishedPathOf(
  { layout, mounter }: Pick<Host, 'layout' | 'mounter'>,
  pod: PodManifest,
  volume: VolumeManifest,
): Promise<string | undefined> {
  const { directory } = (await publicationOf(layout, pod.metadata.uid, volume.name)) ?? {};
  if (!directory) return undefined;
  if (await directory.isMounted(mounter)) return directory.mountPoint;
  // A driver may link to a volume, or write an inline one's files in place. A bare directory is no
  // PersistentVolume, though: it is what the node sees if the driver's mounts do not propagate.
  const found = await unlessMissing(lstat(directory.mountPoint));
  return found && (volume.csi || found.isSymbolicLink()) ? directory.mountPoint : undefined;
}

interface Published {
  readonly use: CsiUse;
  readonly volume: VolumeManifest;
  /** Its driver renews its content when it is published again. */
  readonly isRenewable: boolean;
  readonly unpublished: AbortController;
}

/** The CSI volumes of pods, claimed or inline. */
export class CsiVolumes {
  private readonly published = new Map<string, Published>();

  constructor(
    private readonly host: Pick<Host, 'log' | 'references'>,
    private readonly nodePlugin: NodePlugin,
    private readonly events: EventRecorder | undefined,
  ) {}

  async publish(
    pod: PodManifest,
    volume: VolumeManifest,
    source: CsiSource,
    signal: AbortSignal,
  ): Promise<void> {
    const { name } = volume;
    const mode = volume.csi ? 'Ephemeral' : 'Persistent';
    const use = { pod, name, source, mode, readOnly: isPublishedReadOnly(pod, volume) } as const;
    const isRenewable = await this.nodePlugin.publish(use, signal);
    const key = `${pod.metadata.uid}/${name}`;
    const unpublished = this.published.get(key)?.unpublished ?? new AbortController();
    this.published.set(key, { use, volume, isRenewable, unpublished });
  }

  unpublish(uid: string, name: string, signal: AbortSignal): Promise<void> {
    this.published.get(`${uid}/${name}`)?.unpublished.abort();
    this.published.delete(`${uid}/${name}`);
    return this.nodePlugin.unpublish(uid, name, signal);
  }

  /** On failure a volume stays as it is. */
  async refresh(stopped: AbortSignal): Promise<void> {
    const refreshOne = async ({ use, volume, isRenewable, unpublished }: Published) => {
      const { signal } = unpublished;
      const abandon = () => unpublished.abort();
      stopped.addEventListener('abort', abandon);
      try {
        if (isRenewable) await this.nodePlugin.publish(use, signal);
        if (!volume.csi) await this.refuseExpansion(use.pod, volume);
      } catch (error) {
        const fields = { pod: refOf(use.pod), volume: volume.name, error };
        if (!signal.aborted) this.host.log.warn('Could not update a volume', fields);
      }
      stopped.removeEventListener('abort', abandon);
    };
    await Promise.all([...this.published.values()].map(refreshOne));
  }

  /** Or the claim would wait in silence. It is left as it is, so that a kubelet can do the work. */
  private async refuseExpansion(pod: PodManifest, volume: VolumeManifest): Promise<void> {
    const { name, awaitsExpansion } = await this.host.references.boundVolume(pod, volume);
    if (!awaitsExpansion) return;
    this.events?.record({
      pod: refOf(pod),
      type: 'Warning',
      reason: 'FileSystemResizeFailed',
      message: `MountVolume.NodeExpandVolume failed for volume "${name}" : this node does not support volume expansion`,
    });
  }
}
