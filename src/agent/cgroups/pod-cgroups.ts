import type { CgroupPort, RequestOf } from '../../engine/index.js';
import { PodUid, QosClass, type NodeConfig } from '../../events/index.js';
import { cpuShares } from '../../projections/spec/resources.js';
import { CgroupUsage } from '../stats/cgroup-usage.js';
import { cgroupfsDriver, type CgroupDriver } from './driver.js';
import type { CgroupDriverName, CgroupName } from './driver.js';
import { refuseLimitBelowUsage } from './memory-limit.js';
import { systemdDriver } from './systemd.js';
import type { CgroupTree } from './tree.js';

const TIERS = { Guaranteed: [], Burstable: ['burstable'], BestEffort: ['besteffort'] } as const;
const DRIVERS = { cgroupfs: cgroupfsDriver, systemd: systemdDriver };

export interface PodCgroupSettings {
  readonly cgroupDriver?: CgroupDriverName;
  readonly cgroupRoot?: string;
  readonly cpuCFSQuota?: boolean;
  readonly podPidsLimit?: number;
}

/** `kubepods/[burstable/|besteffort/]pod<uid>`, as the kubelet lays them out. */
export class PodCgroups implements CgroupPort {
  /** The path of `kubepods`. */
  readonly root: string;
  private readonly rootName: CgroupName;
  private readonly driver: CgroupDriver;

  constructor(
    readonly tree: CgroupTree,
    private readonly settings: PodCgroupSettings,
  ) {
    this.driver = DRIVERS[settings.cgroupDriver ?? 'cgroupfs'](tree);
    this.rootName = [...(settings.cgroupRoot ?? '').split('/').filter(Boolean), 'kubepods'];
    this.root = this.driver.pathOf(this.rootName);
  }

  /** Holds all pods together to what the node has not reserved. */
  async prepare({ cpu = 0, memory, pid }: NodeConfig['capacity']): Promise<void> {
    const { driver, rootName } = this;
    await driver.ensure(rootName, { cpuShares: cpuShares(cpu), memoryBytes: memory, pids: pid });
    await driver.ensure(this.tier('BestEffort'), { cpuShares: cpuShares(0) });
    // Its weight is the engine's to set, but it must be there before its first pod.
    await driver.ensure(this.tier('Burstable'), {});
  }

  pathOf(uid: string | undefined, qosClass: QosClass): string {
    return this.driver.pathOf(this.nameOf(uid, qosClass));
  }

  async createCgroup({
    pod,
    qosClass,
    limits,
  }: Omit<RequestOf<'create-cgroup'>, 'kind'>): Promise<void> {
    const { cpuCFSQuota = true, podPidsLimit = 0 } = this.settings;
    await this.driver.ensure(this.nameOf(pod.uid, qosClass), {
      ...limits,
      cpuQuotaMicros: cpuCFSQuota ? limits.cpuQuotaMicros : undefined,
      pids: podPidsLimit > 0 ? podPidsLimit : undefined,
    });
  }

  async updateCgroup(request: RequestOf<'update-cgroup'>): Promise<void> {
    const cgroup = new CgroupUsage(this.tree, this.pathOf(request.pod.uid, request.qosClass));
    refuseLimitBelowUsage(cgroup, 'pod', request.limits.memoryBytes);
    await this.createCgroup(request);
  }

  async removeCgroup({ pod }: RequestOf<'remove-cgroup'>): Promise<void> {
    for (const qosClass of QosClass.words) await this.driver.remove(this.nameOf(pod.uid, qosClass));
  }

  weighQosCgroups({ burstableCpuShares }: RequestOf<'weigh-qos-cgroups'>): Promise<void> {
    return this.driver.ensure(this.tier('Burstable'), { cpuShares: burstableCpuShares });
  }

  async listCgroups(): Promise<PodUid[]> {
    const { tree, driver } = this;
    const tiers = QosClass.words.map((one) => tree.children(driver.pathOf(this.tier(one))));
    const leaves = (await Promise.all(tiers)).flat().map((child) => driver.leafOf(child));
    return leaves.map((leaf) => /^pod(.+)$/.exec(leaf)?.[1]).filter(PodUid.is);
  }

  private nameOf(uid: string | undefined, qosClass: QosClass): CgroupName {
    if (!uid || uid.includes('/')) throw new Error(`"${uid ?? ''}" cannot name a cgroup`);
    return [...this.tier(qosClass), `pod${uid}`];
  }

  private tier(qosClass: QosClass): CgroupName {
    return [...this.rootName, ...TIERS[qosClass]];
  }
}
