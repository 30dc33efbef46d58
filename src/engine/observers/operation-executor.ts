// Hands started operations to the ports, and records how they end.
import { isRight } from 'fp-ts/lib/Either.js';
import { DAY, deviceOf, MINUTE, podKey, SECOND } from '../../events/index.js';
import type { EventOf, Micros, Operation } from '../../events/index.js';
import { hasTerminated, podOfOperation, type Pod } from '../../machines/index.js';
import { podStatus } from '../../projections/status/index.js';
import { DeadlineQueue } from '../deadline-queue.js';
import type { ReplyOf, DraftRequest, RequestKind } from '../ports.js';
import { leavesDoubt, rearranges, settlingTime, shelfOf } from './in-doubt-operations.js';
import type { InventoryObserver } from './inventory.js';
import { failureFact, successOf, unstageOutcome, type CallFailure } from './outcomes.js';
import type { Observer, Wiring } from './poll.js';
import { readReply } from './replies.js';
import type { RuntimeObserver } from './runtime.js';
import { lastKnownAt, withTapeTimes } from './runtime-times.js';
import type { PodConfig } from './pod-config.js';

type Started = EventOf<'operation.started'>;

export const API_TIMEOUT = 10 * SECOND;
const PULL_TIMEOUT = 30 * MINUTE;

/** How often a listing is asked for while an operation stays in doubt. */
const DOUBT_PERIOD = 2 * SECOND;

const CANCELLABLE: ReadonlySet<Operation['kind']> = new Set([
  'resolve-volume',
  'await-attachment',
  'pull-image',
  'run-hook',
]);

function timeoutOf(operation: Operation, runtimeTimeout: Micros): Micros {
  switch (operation.kind) {
    case 'stop-container':
      return operation.graceSeconds * SECOND + runtimeTimeout;
    case 'run-hook':
      return operation.timeoutSeconds === undefined ? DAY : operation.timeoutSeconds * SECOND;
    case 'pull-image':
      return PULL_TIMEOUT;
    case 'write-status':
    case 'delete-pod':
    case 'create-mirror':
      return API_TIMEOUT;
    default:
      return runtimeTimeout;
  }
}

export class OperationExecutor implements Observer {
  private readonly inDoubtOperations = new DeadlineQueue<number>();

  constructor(
    private readonly wiring: Wiring,
    private readonly runtime: RuntimeObserver,
    private readonly inventory: InventoryObserver,
    private readonly sources: PodConfig,
  ) {}

  get wakeAt(): Micros {
    return this.inDoubtOperations.next;
  }

  /** Nobody is left to hear the replies to what an earlier run had started. */
  inherit(): void {
    const { operations, inDoubtOperations } = this.wiring.core.node.live;
    for (const started of [...operations.values()]) {
      if (!inDoubtOperations.has(started.operationId))
        this.finish(started, 'unknown', 'the node restarted');
    }
    for (const doubt of inDoubtOperations.values())
      this.inDoubtOperations.set(doubt.operationId, settlingTime(doubt, this.wiring.core.node));
  }

  dispatch(started: Started): void {
    const { core, pendingCalls } = this.wiring;
    const { operation, operationId } = started;
    const caller = {
      replied: (reply: ReplyOf<RequestKind>) => this.hear(started, reply),
      failed: (failure: CallFailure, timedOut: boolean) => this.fail(started, failure, timedOut),
    };
    const deadline = core.at + timeoutOf(operation, this.wiring.runtimeTimeout);
    pendingCalls.call<RequestKind>(this.requestFor(operation), deadline, caller, operationId);
  }

  /** These can take very long, and are of no use to a pod that has stopped. */
  cancelNeedless(pod: Pod): void {
    if (!hasTerminated(pod)) return;
    for (const { operationId, operation } of pod.live.inFlight) {
      if (!CANCELLABLE.has(operation.kind)) continue;
      this.wiring.pendingCalls.cutShort(operationId, this.wiring.core.at + 1);
    }
  }

  /** Asks for the listings that can settle the doubts whose time has come. */
  ask(): void {
    const { at, node } = this.wiring.core;
    for (
      let id = this.inDoubtOperations.take(at);
      id !== undefined;
      id = this.inDoubtOperations.take(at)
    ) {
      const operation = node.live.operations.get(id)?.operation;
      const shelf = operation && shelfOf(operation.kind);
      if (!shelf) continue;
      if (shelf !== 'runtime') this.inventory.polls[shelf].hurry();
      else if ('pod' in operation) this.runtime.hurry(operation.pod.uid);
      this.inDoubtOperations.set(id, at + DOUBT_PERIOD);
    }
  }

  private requestFor(operation: Operation): DraftRequest {
    if (operation.kind !== 'write-status') return operation;
    const { node, at } = this.wiring.core;
    const pod = podOfOperation(node, operation);
    if (!pod) throw new Error('A status is being written for a pod that the engine does not have');
    return { status: podStatus(pod, node, at), ...operation };
  }

  private hear(started: Started, reply: ReplyOf<RequestKind>): void {
    const { kind } = started.operation;
    const decoded = readReply(kind, reply);
    if (isRight(decoded)) return this.succeed(started, decoded.right);
    this.fail(started, { error: `in the reply to ${kind}, ${decoded.left.message}` }, false);
  }

  // In both outcomes the effect is recorded first. Otherwise a stopping pod would seem, for one
  // event, to hold nothing and to be starting nothing, and would be taken as terminated.
  private succeed(started: Started, reply: ReplyOf<RequestKind>): void {
    const { core } = this.wiring;
    const { operation } = started;
    const pod = podOfOperation(core.node, operation);
    const fact =
      pod &&
      successOf(operation.kind, operation, reply as ReplyOf<Operation['kind']>, pod, core.node);
    const run = 'id' in operation && pod?.containers.find(({ id }) => id === operation.id);
    if (fact) core.record(run ? withTapeTimes(fact, lastKnownAt(run), this.wiring) : fact);
    this.finish(started, 'succeeded');
    if (operation.kind === 'write-status') {
      this.sources.noteWrite(operation, reply as ReplyOf<'write-status'>);
    }
  }

  private fail(started: Started, reported: CallFailure, timedOut: boolean): void {
    const { core } = this.wiring;
    const { operation } = started;
    // Running out of time is how a hook fails.
    const failure =
      timedOut && operation.kind === 'run-hook' ? { error: reported.error } : reported;
    const pod = podOfOperation(core.node, operation);
    const fact = pod && failureFact(operation, failure, pod);
    if (fact) core.record(fact);
    this.finish(started, failure.uncertain ? 'unknown' : 'failed', failure.error);
  }

  private finish(
    { operationId, operation }: Started,
    outcome: EventOf<'operation.finished'>['outcome'],
    error?: string,
  ): void {
    const { core } = this.wiring;
    const type = 'operation.finished';
    const unstaging =
      operation.kind === 'unstage-volume' && unstageOutcome(operation, core.node, error);
    if (unstaging) core.record(unstaging);
    if (outcome === 'succeeded') core.append({ type, operationId, outcome, at: core.at });
    else {
      const inDoubt = leavesDoubt(operation.kind, outcome) || undefined;
      const event = { type, operationId, outcome, error, inDoubt, at: core.at } as const;
      core.append(event);
      if (inDoubt)
        this.inDoubtOperations.set(operationId, settlingTime(event, this.wiring.core.node));
    }

    const device = deviceOf(operation);
    if (device !== undefined) this.inventory.stirDevice(device);
    const shelf = shelfOf(operation.kind);
    if (!shelf || !('pod' in operation) || !rearranges(operation.kind)) return;
    if (shelf === 'runtime') this.runtime.stir(podKey(operation.pod));
    else this.inventory.stir(shelf, podKey(operation.pod));
  }
}
