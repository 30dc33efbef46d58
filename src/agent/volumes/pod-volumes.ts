import { chmod, mkdir, readdir, rmdir } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import type { PodDirectory, RequestOf, VolumePort } from '../../engine/index.js';
import { PodUid, type PodRef } from '../../events/index.js';
import { podCgroupLimits } from '../../projections/spec/resources.js';
import { KeyedQueue } from '../async.js';
import { CSI_PLUGIN, publicationsOf } from '../csi/directories.js';
import { inlineSourceOf } from '../csi/requests.js';
import type { CsiVolumes } from '../csi/volumes.js';
import { subdirectoriesOf } from '../files.js';
import type { Host } from '../host.js';
import { amountOf } from '../pods/downward.js';
import type { PodManifest, VolumeManifest } from '../../node/pods/manifest.js';
import { removePodLogs } from '../runtime/log-files.js';
import { writeAtomically } from './atomic-writer.js';
import { prepareHostPath } from './host-path.js';
import { mountsWithin, removeUnmounted } from './mounts.js';
import { nestedMountPoints } from './nested-mounts.js';
import { grantGroup } from './ownership.js';
import { isClaim, isProjection, volumeNamed, volumePathOf } from './paths.js';
import { payloadOf } from './payload.js';
import { claimedPathOf, isLocalMountPoint, PersistentVolumes } from './persistent.js';

type VolumeHost = Omit<Host, 'config' | 'cgroups'>;

const DIRECTORY_MODE = 0o777;
/** The kubelet leaves a tmpfs as the kernel makes it, which is sticky. */
const TMPFS_MODE = 0o1777;

const keyOf = (pod: PodRef, name: string): string => `${pod.uid ?? ''}/${name}`;

/** Secrets and tokens are kept off the disk. */
const isInMemory = (volume: VolumeManifest): boolean =>
  volume.emptyDir ? volume.emptyDir.medium === 'Memory' : !volume.configMap;

/** Sets up the volumes that need no storage driver, and hands the others on. */
export class PodVolumes implements VolumePort {
  private readonly queue = new KeyedQueue();
  /** The mounted volumes whose content follows something else. */
  private readonly projections = new Map<string, { pod: PodRef; name: string }>();
  private readonly persistent: PersistentVolumes;

  constructor(
    private readonly host: VolumeHost,
    private readonly csi: CsiVolumes,
  ) {
    this.persistent = new PersistentVolumes(host);
  }

  mountVolume({ pod: ref, name }: RequestOf<'mount-volume'>, signal: AbortSignal): Promise<void> {
    return this.queue.run(keyOf(ref, name), async () => {
      const pod = this.host.manifestOf(ref);
      const volume = volumeNamed(pod, name);
      if (isClaim(volume)) return this.mountClaim(pod, volume, signal);
      if (volume.csi)
        return this.csi.publish(pod, volume, inlineSourceOf(pod, name, volume.csi), signal);
      if (volume.hostPath) await prepareHostPath(volume.hostPath.path, volume.hostPath.type);
      if (!isProjection(volume)) return this.prepareDirectory(pod, volume);
      await this.project(pod, volume, () => {
        // The API server may have taken so long that the pod has been cleaned up meanwhile.
        signal.throwIfAborted();
        return this.prepareDirectory(pod, volume);
      });
      this.projections.set(keyOf(ref, name), { pod: ref, name });
    });
  }

  /** It goes by the disk and the mount table, since the pod's manifest may be long gone. */
  unmountVolume({ pod, name }: RequestOf<'unmount-volume'>, signal: AbortSignal): Promise<void> {
    const { layout, mounter } = this.host;
    return this.queue.run(keyOf(pod, name), async () => {
      this.projections.delete(keyOf(pod, name));
      const subPaths = layout.subPaths(pod.uid, name);
      const directories = (await this.volumesOf(pod.uid)).filter((path) => basename(path) === name);
      const mounted = await mountsWithin(mounter, layout.pod(pod.uid));
      // Only what the agent mounts is unmounted. Anything else in there blocks the removal.
      const binds = mounted.filter((point) => /^[^./]+\/\d+$/.test(relative(subPaths, point)));
      for (const point of binds) await mounter.unmount(point);
      await removeUnmounted(mounter, subPaths);
      await this.csi.unpublish(pod.uid, name, signal);
      for (const directory of directories) {
        if (mounted.includes(directory)) await mounter.unmount(directory);
        // Unlike a recursive removal, this cannot reach a volume's data, whatever is mounted.
        await (isLocalMountPoint(directory)
          ? rmdir(directory)
          : removeUnmounted(mounter, directory));
      }
    });
  }

  async removeDirectory({ pod }: RequestOf<'remove-directory'>): Promise<void> {
    const { layout, mounter } = this.host;
    const [published] = await publicationsOf(layout, pod.uid);
    const held =
      published?.directory.path ?? (await this.volumesOf(pod.uid)).find(isLocalMountPoint);
    if (held) throw new Error(`${held} has not been unmounted`);
    await removePodLogs(layout, mounter, pod);
    await removeUnmounted(mounter, layout.pod(pod.uid));
  }

  async listVolumes(): Promise<PodDirectory[]> {
    const uids = (await subdirectoriesOf(this.host.layout.pods)).filter(PodUid.is);
    const describe = async (uid: PodUid) => ({
      uid,
      volumes: [
        ...(await this.volumesOf(uid)).map((path) => basename(path)),
        ...(await publicationsOf(this.host.layout, uid)).flatMap(({ names }) => names),
      ],
    });
    return Promise.all(uids.map(describe));
  }

  /** Brings the projected files of one pod, or of all, up to date. On failure the old ones stay. */
  async refresh(podUid?: string): Promise<void> {
    for (const [key, { pod: ref, name }] of [...this.projections]) {
      if (podUid !== undefined && ref.uid !== podUid) continue;
      const update = async () => {
        if (!this.projections.has(key)) return;
        const pod = this.host.manifestOf(ref);
        await this.project(pod, volumeNamed(pod, name));
      };
      await this.queue.run(key, update).catch((error: unknown) => {
        this.host.log.warn('Could not update a volume', { pod: ref, volume: name, error });
      });
    }
  }

  private async mountClaim(pod: PodManifest, volume: VolumeManifest, signal: AbortSignal) {
    if (await claimedPathOf(this.host, pod, volume.name)) return;
    const bound = await this.host.references.boundVolume(pod, volume);
    await (bound.kind === 'csi'
      ? this.csi.publish(pod, volume, bound, signal)
      : this.persistent.setUp(pod, volume, bound, signal));
  }

  private async project(pod: PodManifest, volume: VolumeManifest, prepare?: () => Promise<void>) {
    const { layout, placement, references } = this.host;
    const payload = await payloadOf(volume, { pod, placement, references });
    await prepare?.();
    const directory = volumePathOf(layout, pod, volume);
    for (const point of nestedMountPoints(pod, volume.name)) {
      await mkdir(join(directory, point), { recursive: true, mode: 0o755 });
    }
    const fsGroup = pod.spec.securityContext?.fsGroup;
    const share =
      fsGroup === undefined ? undefined : (path: string) => grantGroup(path, fsGroup, 'r');
    await writeAtomically(directory, payload, share);
  }

  private async prepareDirectory(pod: PodManifest, volume: VolumeManifest): Promise<void> {
    const { layout, mounter } = this.host;
    const directory = volumePathOf(layout, pod, volume);
    await mkdir(directory, { recursive: true, mode: 0o750 });
    if (volume.hostPath) return;
    if (isInMemory(volume) && !(await mounter.mountPoints()).includes(directory)) {
      await mounter.mountTmpfs(directory, this.tmpfsBytes(pod, volume));
    }
    // Once it holds anything, its mode is the pod's own business.
    if ((await readdir(directory)).length > 0) return;
    await chmod(directory, isInMemory(volume) ? TMPFS_MODE : DIRECTORY_MODE);
    const fsGroup = pod.spec.securityContext?.fsGroup;
    if (fsGroup !== undefined) await grantGroup(directory, fsGroup, 'rw');
  }

  private tmpfsBytes(pod: PodManifest, volume: VolumeManifest): number {
    const limits = [
      this.host.placement.allocatable.memory,
      podCgroupLimits(pod.spec).memoryBytes,
      amountOf('memory', volume.emptyDir?.sizeLimit),
    ];
    return Math.min(...limits.map((bytes) => bytes || Infinity));
  }

  /** The directories of all but its CSI volumes. */
  private async volumesOf(uid: string | undefined): Promise<string[]> {
    const root = this.host.layout.pod(uid, 'volumes');
    const paths = [];
    for (const plugin of await subdirectoriesOf(root)) {
      if (plugin === CSI_PLUGIN) continue;
      const names = await subdirectoriesOf(join(root, plugin));
      paths.push(...names.map((name) => join(root, plugin, name)));
    }
    return paths;
  }
}
