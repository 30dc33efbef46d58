// The CSI driver behind every claim, and the controller that attaches its disks.
import type { ListedDevice, ResolvedClaim } from '../../engine/index.js';
import type { VolumeSpec } from '../../events/index.js';
import { Refusal, type WorldDevice, type WorldPod } from './records.js';
import type { Surroundings } from './surroundings.js';

export const CSI_DRIVER = 'csi.example';

/** What many nodes may use at once is a file share, which needs no attaching. */
const SHARED_MODES: readonly string[] = ['ReadWriteMany', 'ReadOnlyMany'];

/** As `NAMESPACE/NAME`. A generic ephemeral volume's claim is named after its pod. */
function claimOf({ ref }: WorldPod, volume: VolumeSpec | undefined): string | undefined {
  const own = volume?.ephemeral && `${ref.name}-${volume.name}`;
  const name = volume?.persistentVolumeClaim?.claimName ?? own;
  return name && `${ref.namespace}/${name}`;
}

const refusal = (description: string): Refusal =>
  new Refusal(`rpc error: code = FailedPrecondition desc = ${description}`);

export class SimulatedDevices {
  /** The Node's `status.volumesInUse`. */
  inUse: readonly string[] = [];
  /** A call on a device took effect long after the node had given up on it, as for a pod. */
  areInvariantsWaived = false;

  private readonly accessModes = new Map<string, readonly string[]>();
  private readonly byName = new Map<string, WorldDevice>();

  constructor(private readonly world: Surroundings) {}

  get all(): Iterable<WorldDevice> {
    return this.byName.values();
  }

  /** A claim that nobody has declared is ReadWriteOnce. */
  declare(claim: string, accessModes: readonly string[]): void {
    this.accessModes.set(claim, accessModes);
  }

  named(uniqueName: string | undefined): WorldDevice | undefined {
    return uniqueName === undefined ? undefined : this.byName.get(uniqueName);
  }

  ofClaim(claim: string): WorldDevice {
    const uniqueName = `kubernetes.io/csi/${CSI_DRIVER}^${claim}`;
    const modes = this.accessModes.get(claim) ?? [];
    const device = this.byName.get(uniqueName) ?? {
      claim,
      uniqueName,
      attachable: !modes.some((mode) => SHARED_MODES.includes(mode)),
      singlePod: modes.includes('ReadWriteOncePod'),
      isAttached: false,
      isStaged: false,
      hasStagingDirectory: false,
      publications: [],
      callsUnderWay: 0,
    };
    this.byName.set(uniqueName, device);
    return device;
  }

  ofVolume(pod: WorldPod, name: string): WorldDevice | undefined {
    const claim = claimOf(
      pod,
      pod.spec.volumes?.find((volume) => volume.name === name),
    );
    return claim === undefined ? undefined : this.ofClaim(claim);
  }

  resolve(pod: WorldPod, name: string): ResolvedClaim | null {
    const device = this.ofVolume(pod, name);
    if (!device) return null;
    const { uniqueName, attachable, singlePod } = device;
    return { uniqueName, attachable, stageable: true, singlePod };
  }

  /** The controller is as quick as it may be: it detaches whatever the Node stops listing. */
  reportInUse(uniqueNames: readonly string[]): void {
    const dropped = this.inUse.filter((name) => !uniqueNames.includes(name));
    this.inUse = uniqueNames;
    for (const name of dropped) {
      const device = this.named(name);
      if (!device) continue;
      this.world.changed('device-dropped', { device });
      device.isAttached = false;
    }
  }

  attach(uniqueName: string): void {
    const device = this.named(uniqueName);
    if (device) device.isAttached = true;
  }

  stage(uniqueName: string): Refusal | undefined {
    const device = this.named(uniqueName);
    if (!device) return refusal(`there is no volume ${uniqueName}`);
    device.hasStagingDirectory = true;
    this.world.changed('stage-asked', { device });
    if (device.attachable && !device.isAttached) return refusal(`${device.claim} is not attached`);
    device.isStaged = true;
    return undefined;
  }

  unstage(uniqueName: string): Refusal | undefined {
    const device = this.named(uniqueName);
    if (!device) return undefined;
    this.world.changed('unstage-asked', { device });
    if (device.publications.length > 0) return refusal(`${device.claim} is still published`);
    device.isStaged = device.hasStagingDirectory = false;
    return undefined;
  }

  publish(pod: WorldPod, volume: string): Refusal | undefined {
    const device = this.ofVolume(pod, volume);
    if (!device || pod.mounts.has(volume)) return undefined;
    this.world.changed('publish-asked', { pod, device });
    if (!device.isStaged) return refusal(`${device.claim} is not staged`);
    device.publications = [...device.publications, { pod, volume }];
    return undefined;
  }

  unpublish(pod: WorldPod, volume: string): void {
    const device = this.ofVolume(pod, volume);
    if (!device) return;
    device.publications = device.publications.filter(
      (one) => one.pod !== pod || one.volume !== volume,
    );
  }

  /** What a node that has lost its records, or another kubelet, would leave behind. */
  leaveStaged(claim: string): void {
    const device = this.ofClaim(claim);
    device.isAttached = device.isStaged = device.hasStagingDirectory = true;
  }

  /** Mounts live in the kernel. The staging directory and the attachment stay. */
  reboot(): void {
    for (const device of this.all) {
      device.isStaged = false;
      device.publications = [];
    }
  }

  list(): ListedDevice[] {
    return [...this.all]
      .filter((device) => device.hasStagingDirectory)
      .map(({ uniqueName, attachable, publications }) => ({
        uniqueName,
        attachable,
        stageable: true,
        users: publications.map(({ pod, volume }) => ({ uid: pod.uid, name: volume })),
      }));
  }
}
