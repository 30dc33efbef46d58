// `/stats/summary`, in the shape of k8s.io/kubelet/pkg/apis/stats/v1alpha1.
import type { NodeView } from '../server/node-view.js';
import { filesystemAt, type DiskUsage, type Filesystem } from './disk.js';
import type { NetworkInterface } from './machine.js';
import type { NodeSample, PodSample, Sampler, Usage } from './sampler.js';
import type { Storage } from './storage.js';

const timeOf = (ms = Date.now()): string => `${new Date(ms).toISOString().slice(0, 19)}Z`;

const fsStats = (filesystem: Filesystem | undefined, usage: DiskUsage | undefined) =>
  usage && {
    time: timeOf(),
    ...filesystem,
    usedBytes: usage.usedBytes,
    inodesUsed: usage.inodesUsed,
  };

function networkStats(all: readonly NetworkInterface[]) {
  const interfaces = all.map(({ name, rxBytes, rxErrors, txBytes, txErrors }) => {
    return { name, rxBytes, rxErrors, txBytes, txErrors };
  });
  const main = interfaces.find(({ name }) => name === 'eth0') ?? { name: '' };
  return interfaces.length > 0 ? { time: timeOf(), ...main, interfaces } : undefined;
}

function memoryStats({ cgroup, memory, atMs }: Usage) {
  if (!memory) return undefined;
  const { limitBytes, usageBytes, workingSetBytes, rssBytes, pageFaults, majorPageFaults } = memory;
  return {
    time: timeOf(atMs),
    availableBytes: limitBytes && Math.max(0, limitBytes - workingSetBytes),
    ...{ usageBytes, workingSetBytes, rssBytes, pageFaults, majorPageFaults },
    psi: cgroup.stalls('memory'),
  };
}

function swapStats({ swap, atMs }: Usage) {
  const { usageBytes, limitBytes } = swap() ?? {};
  if (usageBytes === undefined) return undefined;
  const swapAvailableBytes = limitBytes && Math.max(0, limitBytes - usageBytes);
  return { time: timeOf(atMs), swapAvailableBytes, swapUsageBytes: usageBytes };
}

function ioStats({ cgroup, atMs }: Usage) {
  const psi = cgroup.stalls('io');
  return psi && { time: timeOf(atMs), psi };
}

interface Filesystems {
  readonly node: Filesystem;
  readonly image: Filesystem | undefined;
}

export class Summary {
  constructor(
    private readonly nodeName: string,
    private readonly node: Pick<NodeView, 'nanoCores'>,
    private readonly sampler: Sampler,
    private readonly storage: Storage,
  ) {}

  async read(onlyCpuAndMemory: boolean): Promise<object> {
    const sample = await this.sampler.sample();
    const filesystems = onlyCpuAndMemory ? undefined : await this.filesystems();
    return {
      node: this.nodeStats(sample, filesystems),
      pods: await Promise.all(sample.pods.map((pod) => this.podStats(pod, filesystems))),
    };
  }

  private async filesystems(): Promise<Filesystems> {
    return {
      node: await this.storage.nodeFilesystem(),
      image: await this.storage.imageFilesystem(),
    };
  }

  private cgroupStats(usage: Usage | undefined, filesystems: Filesystems | undefined) {
    if (!usage) return {};
    const cpu = usage.cpu && {
      time: timeOf(usage.atMs),
      usageNanoCores: this.node.nanoCores(usage.cpu, 'summary'),
      usageCoreNanoSeconds: usage.cpu.usageCoreNanoSeconds,
      psi: usage.cgroup.stalls('cpu'),
    };
    const io = filesystems && ioStats(usage);
    return { cpu, memory: memoryStats(usage), io, swap: swapStats(usage) };
  }

  private nodeStats({ machine, root, allPods }: NodeSample, filesystems?: Filesystems): object {
    const startTime = timeOf(machine.bootedAtMs);
    const basics = {
      nodeName: this.nodeName,
      startTime,
      systemContainers: [{ name: 'pods', startTime, ...this.cgroupStats(allPods, filesystems) }],
      ...this.cgroupStats(root, filesystems),
    };
    if (!filesystems) return basics;
    const imageFs = fsStats(filesystems.image, filesystems.image);
    return {
      ...basics,
      network: networkStats(this.sampler.networkOf()),
      fs: fsStats(filesystems.node, filesystems.node),
      runtime: { imageFs, containerFs: imageFs },
      rlimit: { time: timeOf(), maxpid: machine.pids?.max, curproc: machine.pids?.used },
    };
  }

  private async podStats(pod: PodSample, filesystems?: Filesystems): Promise<object> {
    const { name, namespace, uid } = pod.manifest.metadata;
    const storage = filesystems && (await this.storage.ofPod(pod.manifest, pod.containers));
    const basics = {
      podRef: { name, namespace, uid },
      startTime: pod.startedAt,
      containers: pod.containers.map((container) => ({
        name: container.name,
        startTime: container.startedAt,
        ...this.cgroupStats(container.usage, filesystems),
        rootfs: fsStats(filesystems?.image, storage?.containers.get(container.name)?.rootfs),
        logs: fsStats(filesystems?.node, storage?.containers.get(container.name)?.logs),
      })),
      ...this.cgroupStats(pod.usage, filesystems),
    };
    if (!storage) return basics;

    const volumes = storage.volumes.map(async (volume) => {
      const filesystem = await filesystemAt(volume.path).catch(() => undefined);
      return { name: volume.name, ...fsStats(filesystem, volume) };
    });
    const processes = pod.containers.flatMap(({ usage }) => usage?.cgroup.processIds() ?? []);
    return {
      ...basics,
      network: networkStats(this.sampler.networkOf(pod)),
      volume: await Promise.all(volumes),
      'ephemeral-storage': fsStats(filesystems.node, storage.ephemeral),
      process_stats: { process_count: processes.length },
    };
  }
}
