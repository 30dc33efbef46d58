import type { PodSpec } from '../../events/index.js';
import { isStatic, type NodeState, type Pod } from '../../machines/index.js';
import { hasEnded, isTerminal } from '../../projections/runs.js';
import { hostPortsOf } from '../../projections/spec/containers.js';
import { podRequests, qosClassOf, type Amounts } from '../../projections/spec/resources.js';

const NOBODY: ReadonlySet<Pod> = new Set();

const fullName = ({ ref }: Pod): string => `${ref.namespace ?? ''}/${ref.name ?? ''}`;

const mayHaveNamesakes = (pod: Pod): boolean =>
  pod.ref.name !== undefined && (pod.source !== 'api' || pod.mirrorOf !== null);

function setMembership(set: Set<Pod>, pod: Pod, isMember: boolean): void {
  if (isMember) set.add(pod);
  else set.delete(pod);
}

function file(index: Map<string, Set<Pod>>, key: string, pod: Pod, isMember: boolean): void {
  const pods = index.get(key) ?? new Set();
  setMembership(pods, pod, isMember);
  if (pods.size > 0) index.set(key, pods);
  else index.delete(key);
}

/** Pods are decided in this order, which is the order of their admission. */
export function byCreation(a: Pod, b: Pod): number {
  const difference = (a.createdAt ?? 0) - (b.createdAt ?? 0);
  return difference || (a.key < b.key ? -1 : Number(a.key > b.key));
}

export const awaitsAdmission = (pod: Pod): boolean =>
  pod.spec !== null && pod.mirrorOf === null && pod.admission === null && pod.stop === null;

function holdsRoom(pod: Pod): boolean {
  // One that ran before the tape began can be told to stop without ever being admitted.
  if (!pod.admission) {
    const isStopping = pod.spec !== null && pod.stop !== null && !hasEnded(pod);
    return isStopping && !isTerminal(pod.reportedStatus?.phase);
  }
  // A static pod's successor waits for its clean-up, and must not lose the room meanwhile.
  return !hasEnded(pod) || (isStatic(pod) && pod.removal !== null && pod.finish === null);
}

/**
 * What one pod's decisions need to know of the others, kept up to date so that no decision has to
 * walk them all. It is derived from the state alone. The order of its sets is not.
 */
export class ActivePods {
  /** The pods that hold their share of the node, with the spec that was counted. */
  readonly active = new Map<Pod, PodSpec>();
  /** Those of them that have been told to stop. */
  readonly stopping = new Set<Pod>();
  readonly waiting = new Set<Pod>();
  /** The active pods that ask for a size which has not been allocated. */
  readonly resizing = new Set<Pod>();
  /** Evicted, and not yet cleaned up. */
  readonly evicted = new Set<Pod>();
  burstableMillicores = 0;

  private readonly totals = new Map<string, number>();
  private readonly hostPorts = new Map<string, Set<Pod>>();
  private readonly filed = new Set<Pod>();
  private readonly names = new Map<string, Set<Pod>>();

  /** The sum of the active pods' requests. */
  get requested(): Amounts {
    return this.totals;
  }

  usersOfPort(key: string): ReadonlySet<Pod> {
    return this.hostPorts.get(key) ?? NOBODY;
  }

  /** The static pods, mirrors and orphans that share the name of one of these, itself included. */
  namesakes(pod: Pod): ReadonlySet<Pod> {
    return (mayHaveNamesakes(pod) ? this.names.get(fullName(pod)) : undefined) ?? NOBODY;
  }

  /** Takes note of a pod that changed or was forgotten. True if that may have made room. */
  update(pod: Pod, node: NodeState): boolean {
    const isKnown = node.pods.get(pod.key) === pod;
    const isActive = isKnown && holdsRoom(pod);
    const counted = this.active.get(pod);
    this.count(pod, isActive ? pod.spec : null);
    setMembership(this.stopping, pod, isActive && pod.stop !== null);
    setMembership(this.waiting, pod, isKnown && awaitsAdmission(pod));
    setMembership(this.resizing, pod, isActive && !pod.stop && pod.live.pendingResize !== null);
    if (pod.disruption?.type === 'pod.evicted') {
      setMembership(this.evicted, pod, isKnown && pod.finish === null);
    }
    const isFiled = isKnown && mayHaveNamesakes(pod);
    if (isFiled || this.filed.has(pod)) file(this.names, fullName(pod), pod, isFiled);
    setMembership(this.filed, pod, isFiled);
    return counted !== undefined && counted !== this.active.get(pod);
  }

  /** Counts a pod as active with that spec, or as no longer active. */
  count(pod: Pod, spec: PodSpec | null): void {
    const counted = this.active.get(pod) ?? null;
    if (counted === spec) return;
    if (counted) this.tally(pod, counted, -1);
    if (spec) this.tally(pod, spec, 1);
    if (spec) this.active.set(pod, spec);
    else this.active.delete(pod);
  }

  private tally(pod: Pod, spec: PodSpec, sign: 1 | -1): void {
    const requests = podRequests(spec);
    for (const [name, amount] of requests) {
      this.totals.set(name, (this.totals.get(name) ?? 0) + sign * amount);
    }
    this.totals.set('pods', (this.totals.get('pods') ?? 0) + sign);
    if (qosClassOf(spec) === 'Burstable') {
      this.burstableMillicores += sign * (requests.get('cpu') ?? 0);
    }
    for (const { key } of hostPortsOf(spec)) file(this.hostPorts, key, pod, sign > 0);
  }
}
