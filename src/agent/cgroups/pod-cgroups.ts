import { join } from 'node:path';
import type { CgroupPort, RequestOf } from '../../engine/index.js';
import { PodUid, QosClass } from '../../events/index.js';
import { cpuShares } from '../../projections/spec/resources.js';
import type { CgroupTree } from './tree.js';

const TIERS = { Guaranteed: '', Burstable: 'burstable', BestEffort: 'besteffort' } as const;

export interface CgroupSettings {
  readonly cgroupRoot?: string;
  readonly cpuCFSQuota?: boolean;
  readonly podPidsLimit?: number;
}

/** `kubepods/[burstable/|besteffort/]pod<uid>`, as the kubelet's cgroupfs driver lays them out. */
export class PodCgroups implements CgroupPort {
  readonly root: string;

  constructor(
    readonly tree: CgroupTree,
    private readonly settings: CgroupSettings,
  ) {
    this.root = join('/', settings.cgroupRoot ?? '', 'kubepods');
  }

  /** Holds all pods together to what the node has not reserved. */
  async prepare(millicores: number, memoryBytes: number): Promise<void> {
    await this.tree.ensure(this.root, { cpuShares: cpuShares(millicores), memoryBytes });
    await this.tree.ensure(this.tier('BestEffort'), { cpuShares: cpuShares(0) });
  }

  nameOf(uid: string | undefined, qosClass: QosClass): string {
    if (!uid || uid.includes('/')) throw new Error(`"${uid ?? ''}" cannot name a cgroup`);
    return join(this.tier(qosClass), `pod${uid}`);
  }

  async createCgroup({ pod, qosClass, limits }: RequestOf<'create-cgroup'>): Promise<void> {
    const { cpuCFSQuota = true, podPidsLimit = 0 } = this.settings;
    await this.tree.ensure(this.nameOf(pod.uid, qosClass), {
      ...limits,
      cpuQuotaMicros: cpuCFSQuota ? limits.cpuQuotaMicros : undefined,
      pids: podPidsLimit > 0 ? podPidsLimit : undefined,
    });
  }

  async removeCgroup({ pod }: RequestOf<'remove-cgroup'>): Promise<void> {
    for (const qosClass of QosClass.words) await this.tree.remove(this.nameOf(pod.uid, qosClass));
  }

  weighQosCgroups({ burstableCpuShares }: RequestOf<'weigh-qos-cgroups'>): Promise<void> {
    return this.tree.ensure(this.tier('Burstable'), { cpuShares: burstableCpuShares });
  }

  async listCgroups(): Promise<PodUid[]> {
    const tiers = QosClass.words.map((qosClass) => this.tree.children(this.tier(qosClass)));
    const names = (await Promise.all(tiers)).flat();
    return names.map((name) => /^pod(.+)$/.exec(name)?.[1]).filter(PodUid.is);
  }

  private tier(qosClass: QosClass): string {
    return join(this.root, TIERS[qosClass]);
  }
}
