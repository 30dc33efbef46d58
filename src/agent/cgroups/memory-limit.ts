import type { CgroupUsage } from '../stats/cgroup-usage.js';

/** Under cgroup v2 the kernel would make room by killing (validateMemoryResizeAction in 1.34). */
export function refuseLimitBelowUsage(
  cgroup: CgroupUsage | undefined,
  whose: string,
  limitBytes = Infinity,
): void {
  const { usageBytes = 0, limitBytes: present = Infinity } = cgroup?.memory() ?? {};
  if (limitBytes >= present || usageBytes < limitBytes) return;
  throw new Error(
    `cannot decrease memory limits: attempting to set ${whose} memory limit (${limitBytes}) ` +
      `below current usage (${usageBytes})`,
  );
}
