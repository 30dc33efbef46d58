import assert from 'node:assert/strict';
import { filter, Subject, tap } from 'rxjs';
import { deviceOf, podKey } from '../events/index.js';
import type { Fact, Micros, NodeEvent, Operation, PodKey } from '../events/index.js';
import { deviceOfOperation, Fold, isDeviceBusy, podOfOperation } from '../machines/index.js';
import type { NodeState, Pod } from '../machines/index.js';
import { byCreation, ActivePods } from './admission/active-pods.js';
import type { NodeFrame } from '../projections/projection.js';
import { retryTime } from '../projections/retries.js';
import { CONTROLLERS } from './controllers/index.js';
import type { Desired, Turn } from './controllers/turn.js';
import type { Policies } from './policies.js';
import { DeadlineQueue } from './deadline-queue.js';
import { announcementOf } from './observers/outcomes.js';
import { createExtension, policiesOf, type Extension, type Rules } from './rules.js';

/** Each turn's facts move some pod forward, so more turns than this mean a rule that never rests. */
const TURNS_MAX = 1000;

/** After these, any pod may be able to do what it could not before. */
const concernsEveryPod = (event: NodeEvent): boolean =>
  event.type === 'node.started' ||
  event.type === 'node.recovered' ||
  event.type === 'node.shutdown-started' ||
  event.type === 'node.shutdown-cancelled' ||
  (event.type === 'node.impaired' && event.subsystem === 'network') ||
  (event.type === 'node.pressure-raised' && event.pressure === 'disk');

/** These name no pod, so any pod's rule may have been waiting for them. Ask before folding. */
function isExtensionNews(event: NodeEvent, { live }: NodeState): boolean {
  if (event.type !== 'operation.finished') return event.type === 'extension.noted';
  return live.operations.get(event.operationId)?.operation.kind === 'custom';
}

/**
 * The part of the engine that a tape determines: facts in, decisions out. What it decides depends
 * on the state and the time alone, which is what lets a tape be decided again.
 */
export class Core {
  readonly policies: Policies;
  readonly extensions: readonly Extension[];
  readonly activePods = new ActivePods();
  /** The time of the batch being written. */
  at: Micros = 0;
  /** An earlier run left a tape. */
  hasHistory = false;

  private readonly fold = new Fold({ kind: 'live' });
  readonly node: NodeState = this.fold.node;
  private readonly turns = new Subject<Turn>();
  private readonly alarms = new DeadlineQueue<Pod>();
  private nodeAlarm: Micros = Infinity;
  private failure: { readonly cause: unknown } | null = null;

  /** What the controllers have said in this turn. */
  private facts: Fact[] = [];
  private desired: Desired[] = [];

  private records: NodeEvent[] = [];
  private due = new Set<Pod>();
  private forgotten: PodKey[] = [];
  private nodeChanged = false;

  constructor({ policies, extensions = [] }: Rules) {
    this.policies = policiesOf(policies);
    this.extensions = extensions.map(createExtension);
    const controllers = [...CONTROLLERS, ...this.extensions.map(({ decide }) => decide)];
    // Once one has a fact to record, the rest would judge an outdated state.
    const settledTurns = this.turns.pipe(filter(() => this.facts.length === 0));
    for (const controller of controllers) {
      const collect = tap((desired: readonly Desired[]) => this.collect(desired));
      settledTurns.pipe(controller, collect).subscribe({
        error: (cause: unknown) => (this.failure = { cause }),
      });
    }
  }

  get wakeAt(): Micros {
    return Math.min(this.alarms.next, this.nodeAlarm);
  }

  /** How many records the batch has so far. */
  get recordCount(): number {
    return this.records.length;
  }

  /** Folds what is already on a tape, deciding nothing. */
  recover(history: Iterable<NodeEvent>): void {
    for (const event of history) this.apply(event);
    this.hasHistory = this.node.lastStart !== null;
    this.forgotten = [];
    this.reviewEveryPod();
  }

  /** Adds an observed fact to the batch, stamping the object itself. */
  record(fact: Fact): void {
    this.append(Object.assign(fact, { at: this.at }));
  }

  append(event: NodeEvent): void {
    this.records.push(event);
    this.apply(event);
  }

  /** Decides what follows, and ends the batch. A batch without records has no frame. */
  commit(): { readonly records: readonly NodeEvent[]; readonly frame: NodeFrame | null } {
    const observed = this.records.length;
    if (this.node.stop === null && (observed > 0 || this.wakeAt <= this.at)) this.decide();
    const { node, at, policies, records, due, forgotten, nodeChanged } = this;
    if (records.length === 0 && due.size === 0) return { records: [], frame: null };
    if (observed === 0 && records.length > 0) records.unshift({ type: 'clock.ticked', at });
    this.records = [];
    this.due = new Set();
    this.forgotten = [];
    this.nodeChanged = false;
    const frame =
      records.length > 0 ? { node, at, policies, changed: due, nodeChanged, forgotten } : null;
    return { records, frame };
  }

  private apply(event: NodeEvent): void {
    if (this.extensions.length > 0 && isExtensionNews(event, this.node)) this.reviewEveryPod();
    if (event.type === 'operation.finished' || event.type === 'operation.settled') {
      this.reviewUsers(event.operationId);
    }
    this.fold.apply(event);
    if (event.type === 'engine.forgot') this.forget(podKey(event.pod));
    else if (event.type === 'container.removed' || event.type === 'sandbox.removed') {
      this.fold.prune(podKey(event.pod));
    } else if (concernsEveryPod(event)) this.reviewEveryPod();
    for (const extension of this.extensions) extension.apply?.(event);
  }

  private reviewEveryPod(): void {
    for (const pod of this.node.pods.values()) this.due.add(pod);
  }

  /** The other pods of a device may have been waiting for that operation on it. */
  private reviewUsers(operationId: number): void {
    const started = this.node.live.operations.get(operationId);
    const users = started && deviceOfOperation(this.node, started.operation)?.users;
    if (users) for (const pod of users) this.due.add(pod);
  }

  private forget(key: PodKey): void {
    const pod = this.node.pods.get(key);
    if (!pod) return;
    this.fold.forget(pod);
    this.review(pod);
    this.due.delete(pod);
    this.alarms.delete(pod);
    this.forgotten.push(key);
  }

  /** Marks a pod that changed as due, with the pods whose decisions depend on it. */
  private review(pod: Pod): void {
    const { activePods, due } = this;
    due.add(pod);
    if (activePods.update(pod, this.node))
      for (const waiting of activePods.waiting) due.add(waiting);
    for (const namesake of activePods.namesakes(pod)) due.add(namesake);
  }

  private takeChanges(): void {
    const { changed, nodeChanged } = this.fold.frame();
    for (const pod of changed) this.review(pod);
    this.nodeChanged ||= nodeChanged;
  }

  /** Facts first, until none is left. Operations are started only from that settled state. */
  private decide(): void {
    const { node, at, policies, activePods, alarms } = this;
    const { config } = node.live;
    if (!config) return;
    for (let pod = alarms.take(at); pod; pod = alarms.take(at)) this.due.add(pod);

    for (let turn = 0; ; turn++) {
      assert(turn < TURNS_MAX, 'a rule keeps recording facts');
      this.takeChanges();
      const pods = [...this.due];
      if (pods.length > 1) pods.sort(byCreation);
      const { due: changed, forgotten, nodeChanged } = this;
      const isFirst = turn === 0;
      this.facts = [];
      this.desired = [];
      this.turns.next({
        node,
        at,
        changed,
        forgotten,
        nodeChanged,
        isFirst,
        pods,
        config,
        policies,
        activePods,
      });
      // RxJS drops a projection that throws. Going on without one of the rules would be far worse.
      if (this.failure) throw new Error('A rule of the engine failed', this.failure);
      if (this.facts.length === 0) return this.act(pods);
      for (const fact of this.facts) this.conclude(Object.assign({}, fact));
    }
  }

  private collect(desired: readonly Desired[]): void {
    for (const each of desired) {
      if ('type' in each.intent) this.facts.push(each.intent);
      else this.desired.push(each);
    }
  }

  private conclude(fact: Fact): void {
    this.append(Object.assign(fact, { at: this.at, decided: true }));
  }

  private act(pods: readonly Pod[]): void {
    this.nodeAlarm = Infinity;
    for (const pod of pods) this.alarms.delete(pod);
    for (const { intent, pod } of this.desired) {
      if ('wakeAt' in intent) this.setAlarm(intent.wakeAt, pod);
      else if (!('type' in intent)) this.start(intent, pod);
    }
    this.takeChanges();
  }

  private setAlarm(at: Micros, pod: Pod | undefined): void {
    const later = Math.max(at, this.at + 1);
    if (pod) this.alarms.advance(pod, later);
    else this.nodeAlarm = Math.min(this.nodeAlarm, later);
  }

  /** Starts an operation, unless its lane or its device is taken or it is backing off. */
  private start(operation: Operation, subject: Pod | undefined): void {
    const { node, policies } = this;
    const pod = podOfOperation(node, operation);
    const log = pod?.live ?? node.live;
    if (log.inFlight.length > 0) {
      const lane = policies.laneOf(operation);
      if (log.inFlight.some((other) => policies.laneOf(other.operation) === lane)) return;
    }
    const device = deviceOf(operation);
    if (device !== undefined && isDeviceBusy(node, device)) return;
    const retryAt = retryTime(log, operation, policies);
    if (this.at < retryAt) return this.setAlarm(retryAt, pod ?? subject);

    const operationId = node.live.lastOperationId + 1;
    this.append({ type: 'operation.started', operationId, operation, at: this.at, decided: true });
    const announcement = announcementOf(operation, node);
    if (announcement) this.conclude(announcement);
  }
}
