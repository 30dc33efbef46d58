import { isFromApi, podKey } from '../../events/index.js';
import type { Micros, NodeEvent, PodKey, PodRef } from '../../events/index.js';
import { isIn } from '../families.js';
import { isStatic } from '../held-resources.js';
import type { Entity, EntityKind, Input, Mutable } from '../lifecycle.js';
import { newPodContext } from '../pod-actions/context.js';
import { MachineDriver, type Outcome, type Part } from '../pod-actions/driver.js';
import { applyFact, isPodFact, type PodAction } from '../pod-actions/index.js';
import { podActions, podGuards, podTable } from '../pod.js';
import type { NodeDraft, NodeState, Pod, PodContext, PodDraft } from '../state.js';
import { ALWAYS, resolve, type Position } from '../table.js';
import { applyDeviceFact, noteDeviceUser } from './devices.js';
import { copyOfState } from './copy.js';
import { applyLiveFact } from './live.js';
import { noteManifest } from './manifests.js';
import { applyNodeFact, newNodeState } from './node.js';
import { pruneRemoved } from './prune.js';

/** The state after one batch of events, and what the batch touched. */
export interface Frame {
  readonly node: NodeState;
  readonly at: Micros;
  readonly changed: ReadonlySet<Pod>;
  readonly nodeChanged: boolean;
  /** Pods dropped from the state since the last frame. */
  readonly forgotten: readonly PodKey[];
}

export type AnyEntity = Pod | Part;

export interface Transition {
  readonly pod: Pod;
  readonly kind: EntityKind;
  readonly entity: AnyEntity;
  /** Null when the entity first appears. */
  readonly from: Position | null;
  readonly to: Position;
  readonly cause: Input;
}

export interface FoldOptions {
  readonly kind: 'live' | 'evidence';
  readonly onTransition?: (transition: Transition) => void;
  /** Hears what each machine is sent, facts and what they imply alike. */
  readonly onInput?: (entity: AnyEntity, input: Input) => void;
  readonly onAnomaly?: (event: NodeEvent) => void;
}

const UNHEARD = new MachineDriver();

type HeldPod = PodDraft & Mutable<Entity>;

const guards: Readonly<Record<string, (pod: PodContext) => boolean>> = podGuards;
const actions: Readonly<Record<string, PodAction>> = podActions;

/** The fact may only have implied the start or the stop, and the move is then marked as inferred. */
function causeOf(pod: PodContext, { state, substate }: Position, event: NodeEvent): Input {
  const sign = substate === 'stopping' ? pod.stop : state === 'running' ? pod.start : null;
  return sign?.at === event.at ? sign : event;
}

/**
 * Folds events into a node's state. It never throws on history, however surprising. A pod's state
 * depends only on its own events and the node's, so one pod can be replayed alone.
 */
export class Fold {
  readonly node: NodeState;
  private readonly draft: NodeDraft;
  private readonly pods = new Map<PodKey, HeldPod>();
  private changed = new Set<Pod>();
  private forgotten: PodKey[] = [];
  private nodeChanged = false;

  constructor(private readonly options: FoldOptions) {
    this.node = this.draft = newNodeState(options.kind === 'live', this.pods);
  }

  apply(event: NodeEvent): Outcome {
    this.draft.at = Math.max(this.node.at, event.at);
    const outcome = this.route(event);
    if (outcome === 'anomaly') this.options.onAnomaly?.(event);
    return outcome;
  }

  /** Ends a batch. `at` is later than its last event when time is known to have gone on. */
  frame(at: Micros = this.node.at): Frame {
    const { node, changed, nodeChanged, forgotten } = this;
    this.changed = new Set();
    this.forgotten = [];
    this.nodeChanged = false;
    return { node, at, changed, nodeChanged, forgotten };
  }

  /** Drops a pod that no longer matters, so that a long-lived node's memory stays flat. */
  forget(pod: Pod): void {
    this.pods.delete(pod.key);
    for (const { users } of this.node.live.devices.values()) users.delete(pod);
    this.changed.delete(pod);
    this.forgotten.push(pod.key);
  }

  /** Likewise drops a pod's removed runs and sandboxes, so that a crash loop cannot grow. */
  prune(key: PodKey): void {
    const pod = this.pods.get(key);
    if (pod) pruneRemoved(pod);
  }

  /** A fold that goes on from here with those events of evidence, and leaves this one as it is. */
  fork(events: Iterable<NodeEvent>): Fold {
    const fork = new Fold(this.options);
    const copies = new Map<unknown, unknown>([[this.pods, fork.pods]]);
    Object.assign(fork.draft, copyOfState(this.draft, copies));
    for (const event of events) {
      if (isPodFact(event)) copyOfState(this.pods.get(podKey(event.pod)), copies);
    }
    for (const [key, pod] of this.pods)
      fork.pods.set(key, copies.has(pod) ? copyOfState(pod, copies) : pod);
    return fork;
  }

  private route(event: NodeEvent): Outcome {
    const { draft: node } = this;
    if (isPodFact(event)) {
      const pod = this.podOf(event.pod, event);
      // The API calls the node by its object's name, which a log's host name may not be.
      if (isFromApi(event)) node.name ??= event.origin?.node ?? null;
      if (event.type === 'pod.teardown-started' && event.reason === 'shutdown') {
        node.shutdowns.at(-1)?.asked.push(pod);
      }
      if (event.type === 'pod.added' || event.type === 'pod.removed') noteManifest(node, event);
      if (isIn(event, 'volume')) noteDeviceUser(node, pod, event);
      this.nodeChanged ||= event.type === 'volume.resolved';
      return this.send(pod, event);
    }
    if (isIn(event, 'device')) {
      for (const pod of applyDeviceFact(node, event)?.users ?? []) this.changed.add(pod);
      this.nodeChanged = true;
      return 'applied';
    }
    if (isIn(event, 'task')) return 'anomaly';
    if (event.type === 'source.read') return 'redundant';

    if (isIn(event, 'node') || isIn(event, 'lease')) {
      applyNodeFact(node, event);
      this.nodeChanged = true;
      const isListing = event.type === 'node.listed' || event.type === 'node.started';
      if (isListing && node.isLive) for (const pod of this.pods.values()) this.send(pod, event);
      return 'applied';
    }
    const concerned = applyLiveFact(node, event);
    const pod = concerned && this.pods.get(concerned.key);
    if (pod) return this.send(pod, event);
    this.nodeChanged ||= event.type !== 'clock.ticked';
    return 'applied';
  }

  private podOf(ref: PodRef, event: NodeEvent): HeldPod {
    const { isLive, listed } = this.node;
    const known = this.pods.get(podKey(ref));
    // A static pod's UID is a hash of its manifest, so putting the file back reuses the UID.
    const isPutBack =
      event.type === 'pod.added' &&
      known?.removal &&
      isStatic(known) &&
      (!isLive || known.position.state === 'deleted');
    if (known && !isPutBack) {
      if (known.ref.name === undefined && ref.name !== undefined) known.ref = ref;
      return known;
    }

    const context = newPodContext({ ref, firstSeen: event, isLive, listed: [...listed] });
    const pod = Object.assign(context, { position: podTable.initial, entered: event });
    this.pods.set(pod.key, pod);
    this.report(pod, 'pod', pod, null, event);
    return pod;
  }

  /** Does what the pod's actor would: applies the fact, then moves while any guard allows it. */
  private send(pod: HeldPod, event: NodeEvent): Outcome {
    const driver = this.driverOf(pod);
    this.options.onInput?.(pod, event);
    const outcome = applyFact(driver, pod, event);
    this.changed.add(pod);
    for (;;) {
      const from = pod.position;
      const move = resolve(podTable.decide(from, ALWAYS), guards, pod);
      if (!move) return outcome;
      pod.position = move.to;
      pod.entered = causeOf(pod, move.to, event);
      this.report(pod, 'pod', pod, from, pod.entered);
      for (const name of move.actions) actions[name]?.(driver, pod, event);
    }
  }

  private driverOf(pod: Pod): MachineDriver {
    const { onTransition, onInput } = this.options;
    if (!onTransition && !onInput) return UNHEARD;
    return new MachineDriver({
      moved: (...move) => this.report(pod, ...move),
      took: (part, input) => onInput?.(part, input),
    });
  }

  private report(
    pod: Pod,
    kind: EntityKind,
    entity: AnyEntity,
    from: Position | null,
    cause: Input,
  ): void {
    this.options.onTransition?.({ pod, kind, entity, from, to: entity.position, cause });
  }
}
