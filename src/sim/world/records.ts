// What is true in the simulated world. The engine sees none of it except through the ports.
import type { ContainerId, ContainerSpec, Micros, Phase, PodRef } from '../../events/index.js';
import type { CgroupLimits, PodSpec, PodUid, ProbeKind, SandboxId } from '../../events/index.js';
import type { PodStatus } from '../../projections/status/shape.js';
import type { Timer } from '../clock.js';
import type { Random } from '../random.js';
import type { Role } from '../../projections/spec/containers.js';
import type { Behaviour } from './programs.js';

export interface WorldSandbox {
  readonly id: SandboxId;
  readonly pod: WorldPod;
  readonly attempt: number;
  state: 'ready' | 'dead' | 'stopped';
  /** Held until the sandbox is stopped, even after it has died. */
  address: string | null;
}

export interface Exit {
  readonly at: Micros;
  readonly code: number;
  /** `terminated` follows the node's SIGTERM and `killed` its SIGKILL. Faults cause accidents. */
  readonly cause: 'finished' | 'terminated' | 'killed' | 'out-of-memory' | 'accident';
  /** Its sandbox was already dead, so the node may have been stopping it. */
  readonly wasAdrift: boolean;
}

/** One run of a container. */
export interface Run {
  readonly id: ContainerId;
  readonly pod: WorldPod;
  readonly sandbox: WorldSandbox;
  readonly spec: ContainerSpec;
  readonly image: string;
  readonly role: Role;
  readonly attempt: number;
  /** How many runs of this container had started before it. */
  readonly earlierRuns: number;
  /** It restarts a run that had ended by itself, in the same sandbox and from the same image. */
  readonly followsFailure: boolean;
  readonly behaviour: Behaviour;
  readonly createdAt: Micros;
  limits: CgroupLimits;
  updatedAt: Micros | null;
  startedAt: Micros | null;
  signalledAt: Micros | null;
  exit: Exit | null;
  /** The runtime's record of it, or the node's, was lost, so the node may not know how it ended. */
  isEndUntold: boolean;
  /** Liveness and startup probes and postStart hooks that the node has not heard pass. */
  unpassedChecks: number;
  /** Its latest liveness or startup probe, if that failed. */
  failedProbe: { readonly kind: ProbeKind; readonly age: Micros } | null;
  /** The exit that will come, unless something brings an earlier one. */
  fate: Timer | null;
  readonly onExit: (() => void)[];
}

export interface Deletion {
  readonly requestedAt: Micros;
  readonly graceSeconds: number;
}

/** One version of a pod's API object. */
export interface StoredPod {
  readonly pod: WorldPod;
  readonly resourceVersion: number;
  readonly spec: PodSpec;
  readonly finalizers: readonly string[];
  readonly deletion: Deletion | null;
  readonly status: PodStatus | null;
}

/** One pod, from its creation until neither its source nor the node has anything of it. */
export interface WorldPod {
  readonly uid: PodUid;
  readonly ref: Required<Omit<PodRef, 'alias'>>;
  readonly fullName: string;
  /** A stray pod is in no source: something else left it on the node. */
  readonly kind: 'ordinary' | 'static' | 'mirror' | 'stray';
  /** The static pod that a mirror pod stands for. */
  readonly mirrorOf: PodUid | null;
  /** The pod that had its name before. */
  readonly predecessor: WorldPod | undefined;
  readonly createdAt: Micros;
  readonly random: Random;
  spec: PodSpec;
  /** Its spec before each resize. The node may be acting on any of them. */
  readonly earlierSizes: PodSpec[];
  /** Its containers as they were before each change of their image. */
  readonly replacedImages: ContainerSpec[];
  /** The latest version, kept after its removal. A static pod has none. */
  object: StoredPod | null;
  /** When its object or its manifest went. */
  removedAt: Micros | null;

  sandboxes: WorldSandbox[];
  /** The runs that the runtime still lists, oldest first. */
  runs: Run[];
  /** The latest started run of each container, even once it has been removed. */
  readonly lastRuns: Map<string, Run>;
  readonly mounts: Set<string>;
  hasCgroup: boolean;
  cgroupLimits: CgroupLimits;
  hasDirectory: boolean;
  networkCallsUnderWay: number;
  /** How many of its sandboxes were still ready when they were stopped. */
  soundSandboxesStopped: number;
  /**
   * A call took effect long after the node had given up on it. No node could have waited for that,
   * so all that is still asked for this pod is that nothing of it is left in the end.
   */
  areInvariantsWaived: boolean;
}

/** The volume behind one claim. */
export interface WorldDevice {
  /** As `NAMESPACE/NAME`. */
  readonly claim: string;
  readonly uniqueName: string;
  readonly attachable: boolean;
  readonly singlePod: boolean;
  isAttached: boolean;
  isStaged: boolean;
  /** Any try at staging makes it, and it outlasts a reboot. */
  hasStagingDirectory: boolean;
  publications: readonly { readonly pod: WorldPod; readonly volume: string }[];
  callsUnderWay: number;
}

export const NO_LIMITS: CgroupLimits = { cpuShares: 2 };

export const isAlive = (run: Run): boolean => run.startedAt !== null && run.exit === null;

export const isFinalPhase = (phase: Phase | undefined): boolean =>
  phase === 'Succeeded' || phase === 'Failed';

export const isScheduled = (spec: PodSpec): boolean => spec.nodeName !== undefined;

/** Has nobody asked for it to go? */
export const isWanted = (pod: WorldPod): boolean => pod.removedAt === null && !pod.object?.deletion;

const CRITICAL_PRIORITY = 2_000_000_000;

export const isCriticalPod = ({ kind, spec }: WorldPod): boolean =>
  kind === 'static' || (spec.priority ?? 0) >= CRITICAL_PRIORITY;

export const graceSecondsOf = (spec: PodSpec): number => spec.terminationGracePeriodSeconds ?? 30;

export function roleOf(spec: PodSpec, name: string): Role {
  const init = spec.initContainers?.find((container) => container.name === name);
  if (init) return init.restartPolicy === 'Always' ? 'sidecar' : 'init';
  return spec.containers.some((container) => container.name === name) ? 'app' : 'ephemeral';
}

/** What the pod has on the node that must be released before it counts as finished. */
export function unreleasedResources(pod: WorldPod): string[] {
  const held = pod.runs.filter(isAlive).map((run) => `container ${run.spec.name} is running`);
  for (const { state, address } of pod.sandboxes) {
    if (address !== null) held.push(`address ${address} is leased`);
    else if (state === 'ready') held.push('its sandbox is running');
  }
  for (const volume of pod.mounts) held.push(`volume ${volume} is mounted`);
  if (pod.hasCgroup) held.push('its cgroup exists');
  return held;
}

/** What a simulated server answers when it will not do something. */
export class Refusal {
  constructor(
    readonly error: string,
    readonly reason?: string,
  ) {}
}
