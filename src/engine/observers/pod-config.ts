// Turns pod and node objects into facts, recording only what has changed.
import { isLeft } from 'fp-ts/lib/Either.js';
import { decode, parseTime, PodSpec, PodUid, type Micros } from '../../events/index.js';
import { ResourceRequirements } from '../../events/index.js';
import type { ContainerSizes, OperationOf, PodKey } from '../../events/index.js';
import { isInFlight, isRunning, isStatic, type Pod } from '../../machines/index.js';
import { isTerminal, latestRun } from '../../projections/runs.js';
import { sizesOf, withSizes } from '../../projections/spec/sizes.js';
import type { Core } from '../core.js';
import type { TapeClock } from '../tape-clock.js';
import type { ReplyOf } from '../ports.js';
import type { WatchedSource } from '../protocol.js';
import { isSame, MIRROR_ANNOTATION, NodeObject, PodWithUid, ObservedPod } from './objects.js';

const sourceOf = (pod: Pod): WatchedSource => (isStatic(pod) ? 'file' : 'api');

const holds = ({ status }: ObservedPod, type: string): boolean =>
  status?.conditions?.some((one) => one.type === type && one.status === 'True') ?? false;

const containerStatusesOf = ({ status }: ObservedPod) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

/**
 * Once a pod is admitted, only a resize changes its size. One that ran before the tape began has the
 * size in its status, which may not be the one that its spec has since asked for.
 */
function allocatedSizes(object: ObservedPod, known: Pod | undefined): ContainerSizes {
  if (known?.admission && known.spec) return sizesOf(known.spec);
  // Such a pod cannot be resized, and its containers' statuses show the limits that they inherit.
  if (object.spec.resources) return {};
  const reported = containerStatusesOf(object).flatMap(({ name, resources }) => {
    const size = decode(ResourceRequirements, resources);
    return isLeft(size) ? [] : [[name, size.right] as const];
  });
  return Object.fromEntries(reported);
}

/** Does it name the runs that are running? An old write of ours that lands late may not. */
function showsWhatRuns(object: ObservedPod, pod: Pod): boolean {
  return containerStatusesOf(object).every(({ name, containerID, state }) => {
    const run = latestRun(pod, name);
    if (!run?.id || !isRunning(run)) return !state?.running;
    return state?.running !== undefined && containerID?.endsWith(run.id) === true;
  });
}

/** An edit that changes nothing else in the status, such as a new toleration, is acknowledged too. */
function awaitsAcknowledgement({ metadata, status }: ObservedPod): boolean {
  if (metadata.deletionTimestamp !== undefined) return false;
  return (status?.observedGeneration ?? Infinity) < (metadata.generation ?? 0);
}

export class PodConfig {
  /** Observations that could not be used, since the list was last emptied. */
  readonly warnings: string[] = [];
  /** A pod that comes back with the same UID waits here until its last life is cleared away. */
  private readonly held = new Map<PodKey, { source: WatchedSource; raw: unknown }>();
  private returning: PodKey[] = [];
  /** For each API object, its last version seen, and the version of our last write to it. */
  private readonly seen = new Map<PodKey, ObservedPod>();
  private readonly written = new Map<PodKey, number>();
  private readonly specs = new WeakMap<object, PodSpec>();

  constructor(
    private readonly core: Core,
    private readonly clock: TapeClock,
    private readonly findUnsupported: (pod: unknown) => readonly string[],
  ) {}

  get hasReturningPods(): boolean {
    return this.returning.length > 0;
  }

  forget(key: PodKey): void {
    this.seen.delete(key);
    this.written.delete(key);
    if (this.held.has(key)) this.returning.push(key);
  }

  admitReturningPods(): void {
    const keys = this.returning;
    this.returning = [];
    for (const key of keys) {
      const pod = this.held.get(key);
      this.held.delete(key);
      if (pod) this.changed(pod.source, pod.raw);
    }
  }

  listed(source: WatchedSource, objects: readonly unknown[]): void {
    const { core } = this;
    // A pod that cannot be read is still there, and must not be torn down as if it were gone.
    const present = new Set<PodKey | undefined>(objects.map(uidOf));
    for (const pod of [...core.node.pods.values()]) {
      if (pod.source && sourceOf(pod) === source && !present.has(pod.key)) this.remove(pod);
    }
    for (const [key, pod] of this.held) if (pod.source === source) this.held.delete(key);
    for (const raw of objects) this.changed(source, raw);
    if (!core.node.listed.has(source)) core.record({ type: 'node.listed', inventory: source });
  }

  deleted(source: WatchedSource, raw: unknown): void {
    const uid = uidOf(raw);
    if (uid === undefined) return void this.warnings.push('A deleted pod has no UID');
    if (this.held.get(uid)?.source === source) this.held.delete(uid);
    const pod = this.core.node.pods.get(uid);
    if (pod?.source && sourceOf(pod) === source) this.remove(pod);
  }

  changed(source: WatchedSource, raw: unknown): void {
    const decoded = decode(ObservedPod, raw);
    if (isLeft(decoded))
      return void this.warnings.push(`A pod was ignored: ${decoded.left.message}`);
    const object = decoded.right;
    const { uid, name } = object.metadata;
    const known = this.core.node.pods.get(uid);
    if (known?.source && sourceOf(known) !== source) {
      return void this.warnings.push(`Pod ${name} was ignored: another pod has its UID`);
    }
    if (known?.removal) return void this.held.set(uid, { source, raw });

    const pod = this.describe(source, object, raw, known);
    if (!pod || source !== 'api') return;
    this.noteDeletion(pod, object);
    this.seen.set(uid, object);
    this.compareStatus(uid);
  }

  nodeChanged(raw: unknown): void {
    const decoded = decode(NodeObject, raw);
    if (isLeft(decoded))
      return void this.warnings.push(`The node was ignored: ${decoded.left.message}`);
    const { labels = {} } = decoded.right.metadata;
    const taints = decoded.right.spec?.taints ?? [];
    const before = this.core.node.live.registration;
    if (before && isSame([before.labels, before.taints], [labels, taints])) return;
    this.core.record({ type: 'registration.changed', labels, taints });
  }

  noteWrite({ uid }: OperationOf<'write-status'>, reply: ReplyOf<'write-status'>): void {
    const target = uid && this.core.node.pods.get(uid);
    if (!target) return;
    // A mirror can be deleted before the watch has ever shown it.
    if (!reply) return target.mirrorOf ? this.remove(target) : undefined;
    this.written.set(uid, Number(reply.resourceVersion));
    this.compareStatus(uid);
  }

  private remove(pod: Pod): void {
    if (pod.removal) return;
    const source = sourceOf(pod);
    const forced = source === 'api' && !pod.mirrorOf && !isTerminal(pod.reportedStatus?.phase);
    this.core.record({ type: 'pod.removed', pod: pod.ref, source, forced: forced || undefined });
  }

  private specOf({ spec: raw, metadata }: ObservedPod): PodSpec | undefined {
    const cached = this.specs.get(raw);
    if (cached) return cached;
    const decoded = decode(PodSpec, raw);
    if (isLeft(decoded)) {
      this.warnings.push(`Pod ${metadata.name} was ignored: in its spec, ${decoded.left.message}`);
      return undefined;
    }
    this.specs.set(raw, decoded.right);
    return decoded.right;
  }

  private describe(
    source: WatchedSource,
    object: ObservedPod,
    raw: unknown,
    known?: Pod,
  ): Pod | undefined {
    const { core } = this;
    const {
      uid,
      name,
      namespace = 'default',
      annotations,
      finalizers,
      creationTimestamp,
    } = object.metadata;
    const mark = source === 'api' ? annotations?.[MIRROR_ANNOTATION] : undefined;
    const mirrorOf = mark === undefined ? undefined : PodUid.is(mark) ? mark : uid;
    const desired = mirrorOf ? undefined : this.specOf(object);
    if (!mirrorOf && !desired) return undefined;
    const spec = desired && withSizes(desired, allocatedSizes(object, known));

    if (!known?.source) {
      const createdAt = this.tapeTimeOf(creationTimestamp) ?? core.at;
      const pod = { uid, namespace, name };
      core.record({ type: 'pod.added', pod, source, spec, createdAt, finalizers, mirrorOf });
    } else {
      const newSpec = isSame(spec, known.spec ?? undefined) ? undefined : spec;
      if (newSpec || !isSame(finalizers ?? [], known.finalizers)) {
        core.record({
          type: 'pod.updated',
          pod: known.ref,
          spec: newSpec,
          finalizers: finalizers ?? [],
        });
      }
    }
    const pod = core.node.pods.get(uid);
    if (pod?.spec) this.noteRest(pod, pod.spec, object, raw);
    if (pod && desired) this.noteResize(pod, spec === desired ? undefined : sizesOf(desired));
    return pod;
  }

  private noteResize({ ref, live }: Pod, sizes: ContainerSizes | undefined): void {
    if (isSame(sizes, live.pendingResize?.sizes)) return;
    this.core.record({ type: 'resize.requested', pod: ref, sizes });
  }

  private noteRest(pod: Pod, spec: PodSpec, object: ObservedPod, raw: unknown): void {
    const before = pod.live.object;
    const isNew = pod.admission === null && pod.stop === null;
    const gates = spec.readinessGates?.map(({ conditionType }) => conditionType) ?? [];
    if (!isNew && gates.length === 0) return;

    const unlessEmpty = (words: readonly string[]) => (words.length > 0 ? words : undefined);
    const unsupported = isNew ? unlessEmpty(this.findUnsupported(raw)) : before?.unsupported;
    const startTime = isNew ? this.tapeTimeOf(object.status?.startTime) : before?.startTime;
    const openGates = unlessEmpty(gates.filter((type) => holds(object, type)));
    const [now, then] = [
      [unsupported, startTime, openGates],
      [before?.unsupported, before?.startTime, before?.openGates],
    ];
    if (now.every((part, i) => isSame(part, then[i]))) return;
    this.core.record({ type: 'object.read', pod: pod.ref, unsupported, startTime, openGates });
  }

  private tapeTimeOf(text = ''): Micros | undefined {
    const wallTime = parseTime(text);
    return wallTime === undefined ? undefined : wallTime + this.clock.lead;
  }

  private noteDeletion({ ref, deletion }: Pod, { metadata }: ObservedPod): void {
    if (metadata.deletionTimestamp === undefined) return;
    const graceSeconds = metadata.deletionGracePeriodSeconds;
    const isShorter = (graceSeconds ?? Infinity) < (deletion?.graceSeconds ?? Infinity);
    if (deletion && !isShorter) return;
    this.core.record({ type: 'pod.deletion-requested', pod: ref, graceSeconds });
  }

  /** Notices a status that somebody else wrote, as the node controller does during an outage. */
  private compareStatus(uid: PodUid): void {
    const { core } = this;
    const [object, target] = [this.seen.get(uid), core.node.pods.get(uid)];
    const pod = target?.mirrorOf ? core.node.pods.get(target.mirrorOf) : target;
    if (!object || !pod || isInFlight(pod.live, 'write-status')) return;
    // The watch lags, so it may still be showing what came before our own write.
    if (Number(object.metadata.resourceVersion ?? 0) <= (this.written.get(uid) ?? -1)) return;

    const { phase, reason } = object.status ?? {};
    const ours = pod.reportedStatus;
    if (
      pod === target &&
      (phase === 'Succeeded' || phase === 'Failed') &&
      !isTerminal(ours?.phase)
    ) {
      core.record({ type: 'pod.status-reported', pod: pod.ref, phase, reason, ready: false });
      if (pod.live.statusDigest !== null) core.record({ type: 'status.drifted', pod: pod.ref });
      return;
    }
    const isCurrentTarget = core.policies.statusTarget(pod)?.uid === uid;
    if (!ours || !isCurrentTarget || pod.live.hasStatusDrifted) return;
    // A late write can undo a terminal phase that this node only read.
    const isReopened = isTerminal(ours.phase) && phase !== ours.phase;
    if (pod.live.statusDigest === null && !isReopened) return;
    const isSameOutline = phase === ours.phase && holds(object, 'Ready') === ours.ready;
    const isBehind = pod === target && awaitsAcknowledgement(object);
    if (isSameOutline && !isBehind && showsWhatRuns(object, pod)) return;
    core.record({ type: 'status.drifted', pod: pod.ref });
  }
}

function uidOf(raw: unknown): PodUid | undefined {
  const decoded = decode(PodWithUid, raw);
  return isLeft(decoded) ? undefined : decoded.right.metadata.uid;
}
