// One look at the node. CPU and memory come from cgroups, so they outlast a hung runtime.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { CpuSample } from '../../engine/index.js';
import { MILLISECOND } from '../../events/index.js';
import type { PodStatus } from '../../projections/status/shape.js';
import type { PodCgroups } from '../cgroups/pod-cgroups.js';
import type { PodManifest } from '../../node/pods/manifest.js';
import { containerStatusesOf, type NodeView } from '../server/node-view.js';
import { CgroupUsage, type MemoryUsage, type SwapUsage } from './cgroup-usage.js';
import { readMachine, readNetwork, type Machine, type NetworkInterface } from './machine.js';

export interface Usage {
  readonly cgroup: CgroupUsage;
  readonly atMs: number;
  readonly cpu: CpuSample | undefined;
  readonly memory: MemoryUsage | undefined;
  /** Read when it is asked for, since eviction has no use for it. */
  readonly swap: () => SwapUsage | undefined;
}

export interface ContainerSample {
  readonly id: string;
  readonly name: string;
  readonly image: string;
  readonly startedAt: string | undefined;
  /** Undefined under a runtime that keeps containers inside a virtual machine. */
  readonly usage: Usage | undefined;
}

export interface PodSample {
  readonly manifest: PodManifest;
  readonly startedAt: string | undefined;
  readonly usage: Usage;
  /** Those that run. */
  readonly containers: readonly ContainerSample[];
}

export interface NodeSample {
  readonly machine: Machine;
  readonly root: Usage;
  readonly allPods: Usage;
  readonly pods: readonly PodSample[];
}

function usageOf(cgroup: CgroupUsage): Usage {
  const atMs = Date.now();
  const usageCoreNanoSeconds = cgroup.cpuNanoseconds();
  const cpu =
    usageCoreNanoSeconds === undefined
      ? undefined
      : { id: cgroup.name, at: atMs * MILLISECOND, usageCoreNanoSeconds };
  return { cgroup, atMs, cpu, memory: cgroup.memory(), swap: () => cgroup.swap() };
}

/** The root cgroup has no limit but the machine's, and on some kernels no account either. */
function rootMemoryOf(own: MemoryUsage | undefined, machine: Machine): MemoryUsage {
  const used = machine.memoryBytes - machine.availableMemoryBytes;
  return { usageBytes: used, workingSetBytes: used, ...own, limitBytes: machine.memoryBytes };
}

export class Sampler {
  constructor(
    private readonly node: NodeView,
    private readonly cgroups: Pick<PodCgroups, 'tree' | 'root' | 'pathOf'>,
    private readonly proc = '/proc',
  ) {}

  async sample(): Promise<NodeSample> {
    const pods: PodSample[] = [];
    for (const { manifest } of [...this.node.pods()]) {
      const status = this.node.statusOf(manifest.metadata.uid);
      const pod = status && this.samplePod(manifest, status);
      if (pod) pods.push(pod);
      // On a full node the whole round would hold up every decision.
      await nextTurn();
    }
    const machine = readMachine(this.proc);
    const root = this.usageAt('/');
    return {
      machine,
      root: { ...root, memory: rootMemoryOf(root.memory, machine), swap: () => machine.swap },
      allPods: this.usageAt(this.cgroups.root),
      pods,
    };
  }

  /** A pod's interfaces, or without a pod the node's. */
  networkOf(pod?: PodSample): NetworkInterface[] {
    if (!pod) return readNetwork(this.proc, 'self');
    const [pid] = pod.containers.flatMap(({ usage }) => usage?.cgroup.processIds() ?? []);
    return pid === undefined ? [] : readNetwork(this.proc, pid);
  }

  private usageAt(cgroup: string): Usage {
    return usageOf(new CgroupUsage(this.cgroups.tree, cgroup));
  }

  /** Undefined for a pod that has no cgroup: it has not begun, or has been cleaned up. */
  private samplePod(manifest: PodManifest, status: PodStatus): PodSample | undefined {
    if (!status.qosClass) return undefined;
    const usage = this.usageAt(this.cgroups.pathOf(manifest.metadata.uid, status.qosClass));
    if (!usage.cpu && !usage.memory) return undefined;

    const running = this.node.runningContainers(manifest.metadata.uid);
    const containers = containerStatusesOf(status).flatMap(({ name, image, state }) => {
      const id = running.findLast((container) => container.name === name)?.id;
      if (id === undefined) return [];
      const cgroup = usage.cgroup.child(id);
      const startedAt = state.running?.startedAt;
      return { id, name, image, startedAt, usage: cgroup && usageOf(cgroup) };
    });
    return { manifest, startedAt: status.startTime, usage, containers };
  }
}
