import type { PodRef, PodUid } from '../../events/index.js';

/** What the earlier lines of one file have shown. */
export interface Memory {
  /** The kubelet's `-v`, where it printed its flags. */
  verbosityFlag: number | undefined;
  /** The highest level among the kubelet's lines. */
  verbositySeen: number | undefined;
  /** The kernel spreads its report of one OOM kill over many lines. */
  oomReport: { limitBytes?: number; cgroup?: string; isTold?: boolean };
  /** Pods whose name and UID were tied together lately, so that repeats can be left out. */
  readonly linkedPods: Set<PodUid>;
  /** Where reports name their cgroups, a victim without one belongs to the report before it. */
  hasOomCgroups?: boolean;
  /** Image GC says how full the disk is on the line before it fails. */
  imageFsUsedPercent?: number;
}

export const newMemory = (): Memory => ({
  verbosityFlag: undefined,
  verbositySeen: undefined,
  oomReport: {},
  linkedPods: new Set(),
});

const LINKED_PODS_MAX = 4096;

/** Whether no recent line has tied this pod's name to its UID. From now on, one has. */
export function isNewLink({ uid, namespace }: PodRef, { linkedPods }: Memory): boolean {
  if (uid === undefined) return true;
  if (linkedPods.has(uid)) return false;
  if (linkedPods.size >= LINKED_PODS_MAX) linkedPods.clear();
  if (namespace !== undefined) linkedPods.add(uid);
  return true;
}

/** The kubelet's `-v`, or else the least that explains the lines seen. */
export const verbosityOf = (memory: Memory): number | undefined =>
  memory.verbosityFlag ?? memory.verbositySeen;
