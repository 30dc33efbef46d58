// The node's view of its two pod sources: a watch on the API server, and the manifest folder.
import type { Observation } from '../../engine/index.js';
import { formatTime, MILLISECOND, type Micros } from '../../events/index.js';
import { Random } from '../random.js';
import { spanOf } from '../scenario/values.js';
import { deadlineOf, type Watcher } from '../world/api-server.js';
import { isScheduled, type StoredPod, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';
import { DELAY_DEFAULT } from './wire.js';

const LATENCY_MS_MAX = 20;

const creationTimes = new WeakMap<WorldPod, string>();

function creationTimeOf(pod: WorldPod): string {
  let text = creationTimes.get(pod);
  if (text === undefined) creationTimes.set(pod, (text = formatTime(pod.createdAt)));
  return text;
}

function apiJson(object: StoredPod): unknown {
  const { pod, resourceVersion, spec, finalizers, deletion, status } = object;
  const deadline = deadlineOf(object);
  const metadata = {
    uid: pod.uid,
    namespace: pod.ref.namespace,
    name: pod.ref.name,
    resourceVersion: String(resourceVersion),
    creationTimestamp: creationTimeOf(pod),
    finalizers,
    annotations: pod.mirrorOf ? { 'kubernetes.io/config.mirror': pod.mirrorOf } : undefined,
    deletionTimestamp: deadline === undefined ? undefined : formatTime(deadline),
    deletionGracePeriodSeconds: deletion?.graceSeconds,
  };
  return { metadata, spec, status: status ?? { phase: 'Pending' } };
}

const manifestJson = ({ ref, spec }: WorldPod): unknown => ({ metadata: ref, spec });

/** Delivers in order, however late, until it is closed. */
class Stream {
  isOpen = true;
  private lastAt: Micros = 0;

  constructor(
    private readonly world: World,
    private readonly deliver: (observation: Observation) => void,
  ) {}

  push(observation: Observation, delay: Micros): void {
    const { clock } = this.world;
    this.lastAt = Math.max(this.lastAt, clock.now + delay);
    clock.at(this.lastAt, () => this.isOpen && this.deliver(observation));
  }
}

export class SimulatedSources implements Watcher {
  private watch: Stream | null = null;
  private folder: Stream | null = null;
  private readonly random: Random;

  constructor(
    private readonly world: World,
    private readonly deliver: (observation: Observation) => void,
  ) {
    this.random = new Random(world.seed, 'sources');
    world.api.watcher = this;
    world.host.onManifest = (pod) => {
      const type = pod.removedAt === null ? 'pod-changed' : 'pod-deleted';
      this.folder?.push({ type, source: 'file', pod: manifestJson(pod) }, this.latency());
    };
  }

  open(): void {
    const pods = [...this.world.host.manifests.values()].map(manifestJson);
    this.folder = new Stream(this.world, this.deliver);
    this.folder.push({ type: 'pods-listed', source: 'file', pods }, this.latency());
    this.reconnect();
  }

  close(): void {
    if (this.folder) this.folder.isOpen = false;
    this.folder = null;
    this.breakWatch();
  }

  /** What was on its way is lost. */
  breakWatch(): void {
    if (this.watch) this.watch.isOpen = false;
    this.watch = null;
  }

  /** Lists and watches again, unless the node is down or a fault is still in the way. */
  reconnect(): void {
    const { api, faults } = this.world;
    if (this.watch || !this.folder) return;
    if (faults.find('api-partition') ?? faults.find('watch-break')) return;
    this.watch = new Stream(this.world, this.deliver);
    this.nodeChanged();
    const stale = faults.find('stale-list');
    const pods = [...api.pods.values()].filter(({ spec }) => isScheduled(spec)).map(apiJson);
    const delay = stale ? spanOf(stale.by ?? DELAY_DEFAULT) : this.watchDelay();
    this.watch.push({ type: 'pods-listed', source: 'api', pods }, delay);
  }

  podChanged(object: StoredPod): void {
    const pod = this.watch && apiJson(object);
    this.watch?.push({ type: 'pod-changed', source: 'api', pod }, this.watchDelay());
  }

  podRemoved(object: StoredPod): void {
    const pod = this.watch && apiJson(object);
    this.watch?.push({ type: 'pod-deleted', source: 'api', pod }, 0);
  }

  nodeChanged(): void {
    const { settings, api } = this.world;
    const metadata = { name: settings.nodeName, labels: settings.labels };
    const node = { metadata, spec: { taints: api.taints } };
    this.watch?.push({ type: 'node-changed', node }, this.watchDelay());
  }

  private watchDelay(): Micros {
    const lag = this.world.faults.find('watch-lag');
    return lag ? spanOf(lag.by ?? DELAY_DEFAULT) : this.latency();
  }

  private latency(): Micros {
    if (this.world.faults.find('lockstep')) return 0;
    return this.random.integer(1, LATENCY_MS_MAX) * MILLISECOND;
  }
}
