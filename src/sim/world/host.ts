// The node's own file systems and kernel: pod directories, mounts, cgroups and what is in use.
import type { CpuSample, NodeStats, PodDirectory } from '../../engine/index.js';
import type {
  CgroupLimits,
  PodUid,
  PodUsage,
  Pressure,
  SignalReading,
} from '../../events/index.js';
import { concerns } from '../faults.js';
import type { SimulatedDevices } from './devices.js';
import { refusalToShrink } from './limits.js';
import { cpuNanosAfter } from './programs.js';
import { isAlive, Refusal, type Run, type WorldPod } from './records.js';
import { referencesOfVolume } from './references.js';
import { DISK_BYTES, type Surroundings } from './surroundings.js';

const MEBIBYTE = 2 ** 20;
const PIDS = 32_768;
/** The kubelet's default threshold. Pressure leaves a hundredth of a resource, and less memory. */
const MEMORY_SHORT_BYTES = 100 * MEBIBYTE;

const directoryOf = (pod: WorldPod) => `/var/lib/kubelet/pods/${pod.uid}`;

export class SimulatedHost {
  /** The static pods in the manifest folder, by name. */
  readonly manifests = new Map<string, WorldPod>();
  onManifest: ((pod: WorldPod) => void) | null = null;

  constructor(
    private readonly world: Surroundings,
    private readonly devices: SimulatedDevices,
  ) {}

  writeManifest(pod: WorldPod): void {
    this.removeManifest(pod.fullName);
    this.manifests.set(pod.fullName, pod);
    this.onManifest?.(pod);
  }

  removeManifest(fullName: string): void {
    const pod = this.manifests.get(fullName);
    if (!pod) return;
    this.manifests.delete(fullName);
    pod.removedAt = this.world.clock.now;
    this.onManifest?.(pod);
    this.world.review(pod);
  }

  mount(pod: WorldPod, name: string): Refusal | undefined {
    const volume = pod.spec.volumes?.find((candidate) => candidate.name === name);
    if (!volume) return new Refusal(`the pod has no volume named ${name}`);
    pod.hasDirectory = true;
    const missing = this.world.api.firstMissing(pod.ref.namespace, referencesOfVolume(volume));
    const refusal = missing ?? this.devices.publish(pod, name);
    if (!refusal) pod.mounts.add(name);
    return refusal;
  }

  unmount(pod: WorldPod, volume: string): Refusal | undefined {
    if (!pod.mounts.has(volume)) return undefined;
    const isBusy = this.world.faults.find(
      'busy-mount',
      (fault) => concerns(fault, pod.fullName) && (fault.volume ?? volume) === volume,
    );
    if (isBusy)
      return new Refusal(`unmount failed: umount: ${pathOf(pod, volume)}: target is busy.`);
    pod.mounts.delete(volume);
    this.devices.unpublish(pod, volume);
    this.world.changed('volume-unmounted', { pod, volume });
    return undefined;
  }

  removeDirectory(pod: WorldPod): Refusal | undefined {
    this.world.changed('directory-removal-asked', { pod });
    const [mounted] = pod.mounts;
    if (mounted) return new Refusal(`${pathOf(pod, mounted)} is still mounted`);
    pod.hasDirectory = false;
    return undefined;
  }

  createCgroup(pod: WorldPod, limits: CgroupLimits): void {
    const previous = pod.cgroupLimits;
    pod.hasCgroup = true;
    pod.cgroupLimits = limits;
    if (pod.earlierSizes.length > 0) this.world.changed('limits-changed', { pod, previous });
  }

  updateCgroup(pod: WorldPod, limits: CgroupLimits): Refusal | void {
    if (!pod.hasCgroup) return new Refusal(`the cgroup of pod ${pod.uid} does not exist`);
    return refusalToShrink(pod.runs, pod.cgroupLimits, limits) ?? this.createCgroup(pod, limits);
  }

  removeCgroup(pod: WorldPod): Refusal | undefined {
    if (pod.runs.some(isAlive)) {
      return new Refusal(`rmdir /sys/fs/cgroup/kubepods/pod${pod.uid}: device or resource busy`);
    }
    pod.hasCgroup = false;
    return undefined;
  }

  listDirectories(): PodDirectory[] {
    const pods = [...this.world.pods.values()].filter((pod) => pod.hasDirectory);
    return pods.map(({ uid, mounts }) => ({ uid, volumes: [...mounts] }));
  }

  listCgroups(): PodUid[] {
    return [...this.world.pods.values()].filter((pod) => pod.hasCgroup).map((pod) => pod.uid);
  }

  /** Mounts and cgroups live in the kernel. Directories and IP leases are on disk, and stay. */
  reboot(): void {
    this.devices.reboot();
    for (const pod of this.world.pods.values()) {
      for (const sandbox of pod.sandboxes) this.world.runtime.killSandbox(sandbox);
      for (const run of pod.runs) this.world.runtime.end(run, 'accident', 255);
      pod.mounts.clear();
      pod.hasCgroup = false;
      this.world.review(pod);
    }
  }

  sampleCpu(run: Run): CpuSample {
    const { now } = this.world.clock;
    const age = now - (run.startedAt ?? now);
    return { id: run.id, at: now, usageCoreNanoSeconds: cpuNanosAfter(age, run.behaviour) };
  }

  readStats(): NodeStats {
    const pods: PodUsage[] = [];
    const cpu: CpuSample[] = [];
    let memoryBytes = 0;
    for (const pod of this.world.pods.values()) {
      const running = pod.runs.filter(isAlive);
      if (running.length === 0) continue;
      const usage = usageOf(pod, running);
      memoryBytes += usage.memoryBytes;
      pods.push(usage);
      for (const run of running) cpu.push(this.sampleCpu(run));
    }
    return { signals: this.readSignals(memoryBytes), pods, cpu };
  }

  get diskBytesFree(): number {
    return this.isShortOf('disk') ? DISK_BYTES / 100 : DISK_BYTES / 2;
  }

  private readSignals(memoryBytesUsed: number): SignalReading[] {
    const { contact, clock, settings, faults } = this.world;
    const memoryFree = this.isShortOf('memory')
      ? MEMORY_SHORT_BYTES / 2
      : Math.max(0, settings.memoryBytes - memoryBytesUsed);
    if (memoryFree < MEMORY_SHORT_BYTES || faults.find('pressure')) {
      contact.shortageReportedAt = clock.now;
    }
    return [
      { signal: 'memory.available', available: memoryFree, capacity: settings.memoryBytes },
      { signal: 'nodefs.available', available: this.diskBytesFree, capacity: DISK_BYTES },
      { signal: 'pid.available', available: this.isShortOf('pid') ? 1 : PIDS / 2, capacity: PIDS },
    ];
  }

  private isShortOf(resource: Pressure): boolean {
    return this.world.faults.find('pressure', (fault) => fault.resource === resource) !== undefined;
  }
}

function pathOf(pod: WorldPod, name: string): string {
  const volume = pod.spec.volumes?.find((candidate) => candidate.name === name);
  const plugins = [
    volume?.secret && 'secret',
    volume?.configMap && 'configmap',
    volume?.projected && 'projected',
    (volume?.csi ?? volume?.persistentVolumeClaim ?? volume?.ephemeral) && 'csi',
  ];
  return `${directoryOf(pod)}/volumes/kubernetes.io~${plugins.find(Boolean) ?? 'empty-dir'}/${name}`;
}

function usageOf(pod: WorldPod, running: readonly Run[]): PodUsage & { memoryBytes: number } {
  const containerDiskBytes: Record<string, number> = {};
  let memoryBytes = 0;
  let diskBytes = 0;
  for (const { spec, behaviour } of running) {
    memoryBytes += behaviour.memoryBytes;
    diskBytes += behaviour.diskBytes;
    if (behaviour.diskBytes > 0) containerDiskBytes[spec.name] = behaviour.diskBytes;
  }
  return { uid: pod.uid, memoryBytes, diskBytes, processes: running.length, containerDiskBytes };
}
