// What a cgroup and its descendants use, in the same terms under either version.
import { join } from 'node:path';
import type { CgroupTree } from '../cgroups/tree.js';
import { numberIn, stallsIn, tableIn, textOf, times, type PressureStalls } from './kernel-files.js';

export interface MemoryUsage {
  readonly usageBytes: number;
  /** Usage less the file cache that the kernel would drop first. Eviction goes by this. */
  readonly workingSetBytes: number;
  readonly limitBytes?: number;
  readonly rssBytes?: number;
  readonly cacheBytes?: number;
  readonly pageFaults?: number;
  readonly majorPageFaults?: number;
}

export interface SwapUsage {
  readonly usageBytes: number;
  readonly limitBytes?: number;
}

export interface CpuDetail {
  readonly userSeconds?: number;
  readonly systemSeconds?: number;
  readonly periods?: number;
  readonly throttledPeriods?: number;
  readonly throttledSeconds?: number;
  readonly periodMicros?: number;
  readonly quotaMicros?: number;
}

/** Version 1 writes "no limit" as a number close to 2^63. */
const UNLIMITED_BYTES = 2 ** 62;
const SECONDS_PER_TICK = 0.01;

/** Each reading is undefined if the cgroup is gone, or lacks that controller. */
export class CgroupUsage {
  constructor(
    private readonly tree: CgroupTree,
    readonly name: string,
  ) {}

  /** Runtimes name a container's cgroup after its ID, some with a prefix, or as a scope. */
  child(id: string): CgroupUsage | undefined {
    const names = [id, `crio-${id}`, `cri-containerd-${id}.scope`, `crio-${id}.scope`].map((name) =>
      join(this.name, name),
    );
    return names.map((name) => new CgroupUsage(this.tree, name)).find((child) => child.exists());
  }

  cpuNanoseconds(): number | undefined {
    if (this.tree.version === 1) return numberIn(this.file('cpuacct.usage'));
    return times(tableIn(this.file('cpu.stat')).usage_usec, 1000);
  }

  cpuDetail(): CpuDetail {
    const stat = tableIn(this.file('cpu.stat'));
    const periods = { periods: stat.nr_periods, throttledPeriods: stat.nr_throttled };
    if (this.tree.version === 1) {
      const ticks = tableIn(this.file('cpuacct.stat'));
      return {
        ...periods,
        userSeconds: times(ticks.user, SECONDS_PER_TICK),
        systemSeconds: times(ticks.system, SECONDS_PER_TICK),
        throttledSeconds: times(stat.throttled_time, 1e-9),
        periodMicros: numberIn(this.file('cpu.cfs_period_us')),
        quotaMicros: numberIn(this.file('cpu.cfs_quota_us')),
      };
    }
    const [quota, period] = textOf(this.file('cpu.max'))?.split(' ') ?? [];
    return {
      ...periods,
      userSeconds: times(stat.user_usec, 1e-6),
      systemSeconds: times(stat.system_usec, 1e-6),
      throttledSeconds: times(stat.throttled_usec, 1e-6),
      periodMicros: Number(period) || undefined,
      quotaMicros: Number(quota) || undefined,
    };
  }

  memory(): MemoryUsage | undefined {
    const isV1 = this.tree.version === 1;
    const stat = tableIn(this.file('memory.stat'));
    const total = (name: string) => stat[isV1 ? `total_${name}` : name];
    const rssBytes = total(isV1 ? 'rss' : 'anon');
    const cacheBytes = total(isV1 ? 'cache' : 'file');
    if (rssBytes === undefined || cacheBytes === undefined) return undefined;

    // The root of version 2 has no figure of its own.
    const usageBytes =
      numberIn(this.file(isV1 ? 'memory.usage_in_bytes' : 'memory.current')) ??
      rssBytes + cacheBytes;
    const limit = numberIn(this.file(isV1 ? 'memory.limit_in_bytes' : 'memory.max')) ?? Infinity;
    return {
      usageBytes,
      workingSetBytes: Math.max(0, usageBytes - (total('inactive_file') ?? 0)),
      limitBytes: limit < UNLIMITED_BYTES ? limit : undefined,
      rssBytes,
      cacheBytes,
      pageFaults: total('pgfault'),
      majorPageFaults: total('pgmajfault'),
    };
  }

  /** Undefined where the kernel does not account for swap. */
  swap(): SwapUsage | undefined {
    if (this.tree.version === 2) {
      const usageBytes = numberIn(this.file('memory.swap.current'));
      if (usageBytes === undefined) return undefined;
      return { usageBytes, limitBytes: numberIn(this.file('memory.swap.max')) };
    }
    const usageBytes = tableIn(this.file('memory.stat')).total_swap;
    if (usageBytes === undefined) return undefined;
    // Version 1 limits memory and swap together.
    const together = numberIn(this.file('memory.memsw.limit_in_bytes')) ?? Infinity;
    const ofMemory = numberIn(this.file('memory.limit_in_bytes')) ?? 0;
    return { usageBytes, limitBytes: together < UNLIMITED_BYTES ? together - ofMemory : undefined };
  }

  stalls(resource: 'cpu' | 'memory' | 'io'): PressureStalls | undefined {
    return this.tree.version === 2 ? stallsIn(this.file(`${resource}.pressure`)) : undefined;
  }

  /** The processes that the OOM killer has ended. Version 2 counts those of descendants too. */
  oomKills(): number | undefined {
    const file = this.tree.version === 2 ? 'memory.events' : 'memory.oom_control';
    return tableIn(this.file(file)).oom_kill;
  }

  threads(): number | undefined {
    return numberIn(this.file('pids.current'));
  }

  /** Of its own processes, and not its descendants'. */
  processIds(): string[] {
    return textOf(this.file('cgroup.procs', 'cpu'))?.match(/\d+/g) ?? [];
  }

  private exists(): boolean {
    return textOf(this.file('cgroup.procs', 'cpu')) !== undefined;
  }

  private file(name: string, controller = name.slice(0, name.indexOf('.'))): string {
    return join(this.tree.directory(this.name, controller), name);
  }
}
