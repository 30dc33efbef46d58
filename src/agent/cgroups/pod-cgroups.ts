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

/** Runs blocking work as a port's method, which rejects rather than throws. */
const promised = <Result>(work: () => Result): Promise<Result> =>
  new Promise((resolve) => resolve(work()));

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
  prepare(millicores: number, memoryBytes: number): void {
    this.tree.ensure(this.root, { cpuShares: cpuShares(millicores), memoryBytes });
    this.tree.ensure(this.tier('Burstable'), {});
    this.tree.ensure(this.tier('BestEffort'), { cpuShares: cpuShares(0) });
  }

  nameOf(uid: string | undefined, qosClass: QosClass): string {
    if (!uid || uid.includes('/')) throw new Error(`"${uid ?? ''}" cannot name a cgroup`);
    return join(this.tier(qosClass), `pod${uid}`);
  }

  createCgroup({ pod, qosClass, limits }: RequestOf<'create-cgroup'>): Promise<void> {
    const { cpuCFSQuota = true, podPidsLimit = 0 } = this.settings;
    return promised(() =>
      this.tree.ensure(this.nameOf(pod.uid, qosClass), {
        ...limits,
        cpuQuotaMicros: cpuCFSQuota ? limits.cpuQuotaMicros : undefined,
        pids: podPidsLimit > 0 ? podPidsLimit : undefined,
      }),
    );
  }

  removeCgroup({ pod }: RequestOf<'remove-cgroup'>): Promise<void> {
    return promised(() => {
      for (const qosClass of QosClass.words) this.tree.remove(this.nameOf(pod.uid, qosClass));
    });
  }

  weighQosCgroups({ burstableCpuShares }: RequestOf<'weigh-qos-cgroups'>): Promise<void> {
    const limits = { cpuShares: burstableCpuShares };
    return promised(() => this.tree.ensure(this.tier('Burstable'), limits));
  }

  listCgroups(): Promise<PodUid[]> {
    return promised(() =>
      QosClass.words
        .flatMap((qosClass) => this.tree.children(this.tier(qosClass)))
        .map((name) => /^pod(.+)$/.exec(name)?.[1])
        .filter(PodUid.is),
    );
  }

  private tier(qosClass: QosClass): string {
    return join(this.root, TIERS[qosClass]);
  }
}
