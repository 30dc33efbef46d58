import type { CgroupLimits } from '../../events/index.js';
import { isAlive, Refusal, type Run } from './records.js';

export const memoryUsedBy = (runs: readonly Run[]): number =>
  runs.filter(isAlive).reduce((sum, { behaviour }) => sum + behaviour.memoryBytes, 0);

export function refusalToShrink(
  runs: readonly Run[],
  { memoryBytes: present = Infinity }: CgroupLimits,
  { memoryBytes: limit = Infinity }: CgroupLimits,
): Refusal | undefined {
  const used = memoryUsedBy(runs);
  if (limit >= present || used < limit) return undefined;
  return new Refusal(
    `cannot decrease memory limits: attempting to set memory limit (${limit}) below current usage (${used})`,
  );
}
