import { retryDelayMs } from '../../cluster/api/waiting.js';
import type { DevicePort, ListedDevice, RequestOf, ResolvedClaim } from '../../engine/index.js';
import { PodUid } from '../../events/index.js';
import { pause } from '../async.js';
import { subdirectoriesOf } from '../files.js';
import type { Host } from '../host.js';
import { volumeNamed } from '../volumes/paths.js';
import { idIn, publicationsOf, stagedVolumes, type VolumeData } from './directories.js';
import { attachmentNameOf, csiVolumeNamed, uniqueNameOf } from './names.js';
import type { NodePlugin } from './node-plugin.js';
import type { PluginManager } from './plugins.js';

/** A node may get a VolumeAttachment, but not watch it. */
const ATTACHMENT_POLL_MS_MAX = 1000;

/** PersistentVolumes as the whole node holds them. */
export class Devices implements DevicePort {
  constructor(
    private readonly host: Pick<Host, 'layout' | 'references' | 'manifestOf'>,
    private readonly plugins: Pick<PluginManager, 'driver'>,
    private readonly nodePlugin: NodePlugin,
  ) {}

  async resolveVolume(request: RequestOf<'resolve-volume'>): Promise<ResolvedClaim | null> {
    const { references, manifestOf } = this.host;
    const pod = manifestOf(request.pod);
    const bound = await references.boundVolume(pod, volumeNamed(pod, request.name), 'first');
    const singlePod = bound.accessModes.includes('ReadWriteOncePod');
    if (bound.kind === 'csi') {
      const { attachRequired = true } = await references.csiDriver(bound.driver);
      const uniqueName = uniqueNameOf(bound);
      return { uniqueName, attachable: attachRequired, stageable: true, singlePod };
    }
    if (bound.kind === 'hostPath') return null;
    const uniqueName = `kubernetes.io/local-volume/${bound.name}`;
    return { uniqueName, attachable: false, stageable: false, singlePod };
  }

  async awaitAttachment(
    { pod, uniqueName }: RequestOf<'await-attachment'>,
    signal: AbortSignal,
  ): Promise<void> {
    const { references, manifestOf } = this.host;
    const id = csiVolumeNamed(uniqueName);
    const { nodeName = '' } = manifestOf(pod).spec;
    if ((await references.csiDriver(id.driver)).attachRequired === false) return;
    for (let polls = 0; ; polls++) {
      signal.throwIfAborted();
      const attachment = await references.attachment(attachmentNameOf(id, nodeName));
      if (attachment?.isAttached) {
        // The controller takes a volume off this list before it detaches it.
        if ((await references.attachedVolumes(nodeName)).includes(uniqueName)) return;
      } else {
        // Without its driver here, a volume cannot be attached, and that is the thing to say.
        await this.plugins.driver(id.driver);
        if (attachment?.error) throw new Error(attachment.error);
      }
      await pause(Math.min(retryDelayMs(polls), ATTACHMENT_POLL_MS_MAX), signal);
    }
  }

  async stageVolume(request: RequestOf<'stage-volume'>, signal: AbortSignal): Promise<void> {
    const pod = this.host.manifestOf(request.pod);
    const bound = await this.host.references.boundVolume(pod, volumeNamed(pod, request.name));
    if (bound.kind !== 'csi' || uniqueNameOf(bound) !== request.uniqueName) {
      throw new Error(`volume "${request.name}" is no longer bound to ${request.uniqueName}`);
    }
    await this.nodePlugin.stage(pod, bound, signal);
  }

  async unstageVolume(request: RequestOf<'unstage-volume'>, signal: AbortSignal): Promise<void> {
    await this.nodePlugin.unstage(csiVolumeNamed(request.uniqueName), signal);
  }

  async listDevices(): Promise<ListedDevice[]> {
    const { layout } = this.host;
    const devices = new Map<string, ListedDevice>();
    const add = (data: VolumeData, users: ListedDevice['users']) => {
      const uniqueName = uniqueNameOf(idIn(data));
      devices.set(uniqueName, {
        uniqueName,
        attachable: data.attachRequired !== 'false',
        stageable: true,
        users: [...(devices.get(uniqueName)?.users ?? []), ...users],
      });
    };
    for (const data of await stagedVolumes(layout)) add(data, []);
    for (const uid of (await subdirectoriesOf(layout.pods)).filter(PodUid.is)) {
      for (const { data, names } of await publicationsOf(layout, uid)) {
        const users = names.map((name) => ({ uid, name }));
        if (data && data.volumeLifecycleMode !== 'Ephemeral') add(data, users);
      }
    }
    return [...devices.values()];
  }
}
