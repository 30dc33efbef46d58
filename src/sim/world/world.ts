import { builtInLabels } from '../../engine/index.js';
import { podUid, type Micros, type PodSpec, type PodUid } from '../../events/index.js';
import { VirtualClock } from '../clock.js';
import { Faults } from '../faults.js';
import { Random } from '../random.js';
import type { NodeSettings } from '../scenario/format.js';
import { nodeNameOf } from '../scenario/names.js';
import { quantityOf } from '../scenario/values.js';
import { AddressPool } from './addresses.js';
import { ApiServer } from './api-server.js';
import type { ChangeListener } from './changes.js';
import { SimulatedDevices } from './devices.js';
import { SimulatedHost } from './host.js';
import type { Program } from './programs.js';
import { NO_LIMITS, type WorldPod } from './records.js';
import { SimulatedRuntime } from './runtime.js';
import type { Contact, Surroundings, WorldSettings } from './surroundings.js';

export function settingsOf(node: NodeSettings = {}): WorldSettings {
  const nodeName = nodeNameOf(node);
  return {
    nodeName,
    cores: quantityOf(node.cpu ?? 8),
    memoryBytes: quantityOf(node.memory ?? '32Gi'),
    podsMax: node.pods ?? 110,
    resources: Object.fromEntries(
      Object.entries(node.resources ?? {}).map(([name, amount]) => [name, quantityOf(amount)]),
    ),
    addresses: node.addresses ?? 253,
    labels: { ...builtInLabels(nodeName), ...node.labels },
    taints: node.taints ?? [],
    evictsCriticalPods: node.evictsCriticalPods ?? false,
    hasRuntimeEvents: node.runtimeEvents ?? false,
    timing: node.timing ?? 'kubelet',
  };
}

/** Takes that end of every range of time, instead of leaving it to the seed. */
export type Extreme = 'least' | 'most';

export interface NewPod {
  readonly kind: WorldPod['kind'];
  readonly namespace: string;
  readonly name: string;
  readonly spec: PodSpec;
  readonly mirrorOf?: PodUid;
}

/** One node's surroundings, and everything on it but the engine. */
export class World implements Surroundings {
  readonly clock = new VirtualClock();
  readonly faults = new Faults();
  readonly programs: Program[] = [];
  readonly api: ApiServer;
  readonly addresses: AddressPool;
  readonly runtime: SimulatedRuntime = new SimulatedRuntime(this);
  readonly devices: SimulatedDevices = new SimulatedDevices(this);
  readonly host: SimulatedHost = new SimulatedHost(this, this.devices);

  /** Pods that their source or the node still has something of. */
  readonly pods = new Map<PodUid, WorldPod>();
  /** The latest pod to have had each name, leaving mirror pods out. */
  readonly latest = new Map<string, WorldPod>();
  readonly contact: Contact = {
    nodeStartedAt: this.clock.now,
    tapeLostAt: -Infinity,
    runtimeListedAt: -Infinity,
    reportHinderedAt: -Infinity,
    shortageReportedAt: -Infinity,
    preemptionPossibleAt: Infinity,
    shutdownAt: Infinity,
    clockSetForwardAt: -Infinity,
    clockGain: 0,
  };
  /** Pods that were the node's to run, and of which nothing is left. */
  finishedPods = 0;
  changed: ChangeListener = () => {};

  private readonly everyPod = new Map<string, WorldPod>();
  private readonly finished = new Set<WorldPod>();
  private readonly namesakes = new Map<string, number>();

  constructor(
    readonly seed: number,
    readonly settings: WorldSettings,
    private readonly extreme?: Extreme,
  ) {
    this.api = new ApiServer(this);
    this.addresses = new AddressPool(settings.addresses);
  }

  addPod({ kind, namespace, name, spec, mirrorOf }: NewPod): WorldPod {
    const fullName = `${namespace}/${name}`;
    const generation = this.namesakes.get(fullName) ?? 0;
    this.namesakes.set(fullName, generation + 1);
    const random = new Random(this.seed, `${fullName}#${generation}`);
    const uid = podUid(random.uuid());
    const pod: WorldPod = {
      uid,
      ref: { uid, namespace, name },
      fullName,
      kind,
      mirrorOf: mirrorOf ?? null,
      predecessor: this.latest.get(fullName),
      createdAt: this.clock.now,
      random,
      spec,
      earlierSizes: [],
      replacedImages: [],
      object: null,
      removedAt: null,
      sandboxes: [],
      runs: [],
      lastRuns: new Map(),
      mounts: new Set(),
      hasCgroup: false,
      cgroupLimits: NO_LIMITS,
      hasDirectory: false,
      networkCallsUnderWay: 0,
      soundSandboxesStopped: 0,
      areInvariantsWaived: false,
    };
    this.pods.set(uid, pod);
    this.everyPod.set(uid, pod);
    if (kind !== 'mirror') this.latest.set(fullName, pod);
    return pod;
  }

  /** A span within a range. The same stream always gives the same one. */
  draw(stream: string, least: Micros, most: Micros): Micros {
    if (least === most || this.extreme) return Math.round(this.extreme === 'most' ? most : least);
    return new Random(this.seed, stream).integer(Math.round(least), Math.round(most));
  }

  /** Finished pods too: a node that is behind the times may still act for one. */
  findPod(uid: string | undefined): WorldPod | undefined {
    return uid === undefined ? undefined : this.everyPod.get(uid);
  }

  /** Call it whenever a pod gains or loses something, to keep `pods` to those that matter. */
  review(pod: WorldPod): void {
    if (pod.removedAt === null) return;
    if (pod.sandboxes.length > 0 || pod.mounts.size > 0 || pod.hasDirectory || pod.hasCgroup) {
      this.pods.set(pod.uid, pod);
      return;
    }
    this.pods.delete(pod.uid);
    const counts = pod.kind !== 'mirror' && pod.kind !== 'stray' && pod.spec.nodeName !== undefined;
    if (counts && !this.finished.has(pod)) {
      this.finished.add(pod);
      this.finishedPods += 1;
    }
  }
}
