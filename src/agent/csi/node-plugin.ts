// The four calls of CSI's node service. The engine decides when each is due.
import { mkdir } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { PodManifest } from '../../node/pods/manifest.js';
import { KeyedQueue } from '../async.js';
import type { Host } from '../host.js';
import type { CsiDriverSpec, CsiSource, SecretName } from '../pods/references.js';
import { applyFsGroup } from '../volumes/ownership.js';
import { isFinalFailure, isUnknownVolume } from './client.js';
import { idIn, publicationOf, stagingDirectory, targetDirectory } from './directories.js';
import type { CsiDirectory, VolumeData } from './directories.js';
import { attachmentNameOf, uniqueNameOf, type CsiVolumeId } from './names.js';
import type { PluginManager } from './plugins.js';
import { isOwnershipManaged, podInfoOf, tokensOf, volumeCapabilityOf } from './requests.js';
import { SecretKeeper, secretsInOptions } from './secrets.js';

/** One volume of one pod. */
export interface CsiUse {
  readonly pod: PodManifest;
  readonly name: string;
  readonly source: CsiSource;
  readonly mode: 'Persistent' | 'Ephemeral';
  readonly readOnly: boolean;
}

export class NodePlugin {
  /** By volume. A call that the engine has given up on may not have ended yet. */
  private readonly queue = new KeyedQueue();
  private readonly secrets = new SecretKeeper();

  constructor(
    private readonly host: Pick<Host, 'layout' | 'mounter' | 'references'>,
    private readonly plugins: Pick<PluginManager, 'driver'>,
  ) {}

  stage(pod: PodManifest, source: CsiSource, signal: AbortSignal): Promise<void> {
    return this.queue.run(uniqueNameOf(source), async () => {
      const driver = await this.plugins.driver(source.driver);
      const capabilities = await driver.capabilities(signal);
      if (!capabilities.has('STAGE_UNSTAGE_VOLUME')) return;
      const spec = await this.host.references.csiDriver(source.driver);
      const directory = stagingDirectory(this.host.layout, source);
      const request = {
        volumeId: source.handle,
        stagingTargetPath: directory.mountPoint,
        volumeCapability: volumeCapabilityOf(pod, source, capabilities),
        volumeContext: source.attributes,
        publishContext: await this.publishContextOf(pod, source, spec),
        secrets: await this.secretsOf(directory, source, source.stageSecret),
      };
      signal.throwIfAborted();
      await this.setUp(directory, dataOf(source, spec), async () => {
        if (!(await directory.isMounted(this.host.mounter))) {
          await mkdir(directory.mountPoint, { recursive: true, mode: 0o750 });
        }
        await driver.call('nodeStageVolume', request, signal);
      });
    });
  }

  unstage(id: CsiVolumeId, signal: AbortSignal): Promise<void> {
    return this.queue.run(uniqueNameOf(id), async () => {
      const directory = stagingDirectory(this.host.layout, id);
      if ((await directory.read()) ?? (await directory.isMounted(this.host.mounter))) {
        const driver = await this.plugins.driver(id.driver);
        const request = { volumeId: id.handle, stagingTargetPath: directory.mountPoint };
        if ((await driver.capabilities(signal)).has('STAGE_UNSTAGE_VOLUME')) {
          await this.tearDown(id, directory, driver.call('nodeUnstageVolume', request, signal));
        }
      }
      await this.remove(directory);
    });
  }

  /** Resolves to whether the driver wants this repeated from time to time. */
  publish(use: CsiUse, signal: AbortSignal): Promise<boolean> {
    const { pod, source, mode, readOnly } = use;
    const { layout, mounter, references } = this.host;
    return this.queue.run(uniqueNameOf(source), async () => {
      const driver = await this.plugins.driver(source.driver);
      const capabilities = await driver.capabilities(signal);
      const spec = await references.csiDriver(source.driver);
      if (!(spec.volumeLifecycleModes ?? ['Persistent']).includes(mode)) {
        throw new Error(`volume mode "${mode}" not supported by driver ${source.driver}`);
      }
      const directory = targetDirectory(layout, pod.metadata.uid, source.name);
      const isInline = mode === 'Ephemeral';
      const isStaged = !isInline && capabilities.has('STAGE_UNSTAGE_VOLUME');
      const request = {
        volumeId: source.handle,
        stagingTargetPath: isStaged ? stagingDirectory(layout, source).mountPoint : '',
        targetPath: directory.mountPoint,
        volumeCapability: volumeCapabilityOf(pod, source, capabilities),
        readonly: readOnly,
        publishContext: isInline ? {} : await this.publishContextOf(pod, source, spec),
        ...(await this.contextAndSecretsOf(directory, use, spec)),
      };
      const data = publishedData(use, spec, await directory.read());
      // The driver of an inline volume may have written new files.
      const wasMounted = !isInline && (await directory.isMounted(mounter));
      const applied = wasMounted ? data.appliedFsGroup : undefined;
      signal.throwIfAborted();
      await this.setUp(directory, { ...data, appliedFsGroup: applied }, () =>
        driver.call('nodePublishVolume', request, signal),
      );

      const fsGroup = pod.spec.securityContext?.fsGroup?.toString();
      if (fsGroup !== applied && !readOnly && isOwnershipManaged(source, spec, capabilities)) {
        await applyFsGroup(directory.mountPoint, pod);
        if (!isInline) await directory.write({ ...data, appliedFsGroup: fsGroup });
      }
      return spec.requiresRepublish ?? false;
    });
  }

  /** It goes by the disk, since the pod and its claim may be long gone. */
  async unpublish(uid: string, name: string, signal: AbortSignal): Promise<void> {
    const found = await publicationOf(this.host.layout, uid, name);
    if (!found) return;
    const { directory } = found;
    return this.queue.run(found.data ? uniqueNameOf(idIn(found.data)) : uid, async () => {
      const data = await directory.read();
      const others = data?.podVolumeNames?.split(',').filter((other) => other !== name) ?? [];
      if (data && others.length > 0) {
        return directory.write({ ...data, podVolumeNames: others.join() });
      }
      if (data) {
        const driver = await this.plugins.driver(data.driverName);
        const request = { volumeId: data.volumeHandle, targetPath: directory.mountPoint };
        const call = driver.call('nodeUnpublishVolume', request, signal);
        await this.tearDown(idIn(data), directory, call);
      }
      await this.remove(directory);
    });
  }

  /** The note is on the disk before the driver hears of the volume. */
  private async setUp(directory: CsiDirectory, data: VolumeData, call: () => Promise<unknown>) {
    const before = await directory.read();
    if (!isDeepStrictEqual(before, JSON.parse(JSON.stringify(data)))) await directory.write(data);
    try {
      await this.discreetly(idIn(data), directory, call());
    } catch (error) {
      // A driver that refuses a volume outright, as one that it does not know, would refuse to undo
      // it too, and the pod could never be deleted. This fails if it has mounted anything after all.
      if (!before && isFinalFailure(error)) await this.remove(directory).catch(() => undefined);
      throw error;
    }
  }

  /** Some drivers forget a volume as they undo it, and so refuse the repeat that follows a crash. */
  private async tearDown(id: CsiVolumeId, directory: CsiDirectory, call: Promise<unknown>) {
    try {
      await this.discreetly(id, directory, call);
    } catch (error) {
      if (!isUnknownVolume(error) || (await directory.isMounted(this.host.mounter))) throw error;
    }
  }

  /** A driver may quote, in any error, what it was told when it staged the volume. */
  private discreetly(id: CsiVolumeId, directory: CsiDirectory, call: Promise<unknown>) {
    return this.secrets.guard(call, [directory.path, stagingDirectory(this.host.layout, id).path]);
  }

  private async remove(directory: CsiDirectory): Promise<void> {
    await directory.remove(this.host.mounter);
    this.secrets.forget(directory.path);
  }

  private async publishContextOf(pod: PodManifest, source: CsiSource, spec: CsiDriverSpec) {
    if (spec.attachRequired === false) return {};
    const name = attachmentNameOf(source, pod.spec.nodeName ?? '');
    const attachment = await this.host.references.attachment(name);
    if (!attachment) throw new Error(`VolumeAttachment ${name} not found`);
    return attachment.publishContext;
  }

  private async secretsOf(directory: CsiDirectory, source: CsiSource, secret?: SecretName) {
    const values = secret ? await this.host.references.driverSecret(secret) : {};
    this.secrets.remember(directory.path, 'secret', values);
    this.secrets.remember(directory.path, 'option', secretsInOptions(source.mountOptions));
    return values;
  }

  private async contextAndSecretsOf(directory: CsiDirectory, use: CsiUse, spec: CsiDriverSpec) {
    const { pod, source, mode } = use;
    const secrets = await this.secretsOf(directory, source, source.publishSecret);
    const tokens = await tokensOf(this.host.references, pod, spec);
    this.secrets.remember(directory.path, 'token', tokens.values);
    const podInfo = spec.podInfoOnMount ? podInfoOf(pod, mode === 'Ephemeral') : {};
    const volumeContext = { ...source.attributes, ...podInfo };
    return spec.serviceAccountTokenInSecrets
      ? { volumeContext, secrets: { ...secrets, ...tokens.field } }
      : { volumeContext: { ...volumeContext, ...tokens.field }, secrets };
  }
}

const dataOf = ({ driver, handle }: CsiVolumeId, spec: CsiDriverSpec): VolumeData => ({
  driverName: driver,
  volumeHandle: handle,
  attachRequired: String(spec.attachRequired ?? true),
});

function publishedData(use: CsiUse, spec: CsiDriverSpec, before: VolumeData | undefined) {
  const { pod, name, source, mode } = use;
  if (before && uniqueNameOf(idIn(before)) !== uniqueNameOf(source)) {
    throw new Error(`an inline volume and a PersistentVolume are both named "${source.name}"`);
  }
  const { nodeName = '' } = pod.spec;
  const names = new Set([...(before?.podVolumeNames?.split(',') ?? []), name]);
  return {
    ...before,
    ...dataOf(source, spec),
    specVolID: source.name,
    nodeName,
    attachmentID: attachmentNameOf(source, nodeName),
    volumeLifecycleMode: mode,
    podVolumeNames: [...names].join(),
  };
}
