import { map, type OperatorFunction } from 'rxjs';
import type { Fact, Micros, NodeConfig, NodeEvent, Operation } from '../../events/index.js';
import { attemptAt, type NodeState, type Pod, type Worklog } from '../../machines/index.js';
import type { Roster } from '../admission/roster.js';
import type { Policies } from '../policies.js';

/** One look at the state, to decide what follows from it. */
export interface Turn {
  readonly node: NodeState;
  readonly at: Micros;
  /** What has been folded since the last turn. */
  readonly events: readonly NodeEvent[];
  /** The pods that changed or came due, oldest first. */
  readonly pods: readonly Pod[];
  readonly config: NodeConfig;
  readonly policies: Policies;
  readonly roster: Roster;
}

export type Decision =
  | { readonly fact: Fact }
  | { readonly operation: Operation }
  | { readonly wakeAt: Micros; readonly pod?: Pod };

/**
 * One area of the node's behaviour. It says what should be so now, every time that it is asked. The
 * engine records facts first and asks again; it starts operations once no fact is left to record,
 * leaving out those that are under way or backing off.
 */
export type Decider = OperatorFunction<Turn, readonly Decision[]>;

/** Collects a rule's decisions. */
export class Plan {
  readonly decisions: Decision[] = [];

  record(fact: Fact): void {
    this.decisions.push({ fact });
  }

  want(operation: Operation): void {
    this.decisions.push({ operation });
  }

  /** Asks for another turn, with that pod in it. */
  wakeAt(wakeAt: Micros, pod?: Pod): void {
    this.decisions.push({ wakeAt, pod });
  }
}

export const forNode = (rule: (turn: Turn, plan: Plan) => void): Decider =>
  map((turn) => {
    const plan = new Plan();
    rule(turn, plan);
    return plan.decisions;
  });

export const forEachPod = (rule: (pod: Pod, turn: Turn, plan: Plan) => void): Decider =>
  forNode((turn, plan) => {
    for (const pod of turn.pods) rule(pod, turn, plan);
  });

/** Has everything been listed that it takes to act on this pod? */
export function isListed({ source }: Pod, { listed }: NodeState): boolean {
  if (!listed.has('runtime') || !listed.has('volumes')) return false;
  if (source === null) return listed.has('api') && listed.has('file');
  return listed.has(source === 'api' ? 'api' : 'file');
}

/** When failing work may be tried again. Zero if it is not failing. */
export function retryTime(
  log: Worklog,
  kind: Operation['kind'],
  key: string,
  { retryDelay }: Policies,
): Micros {
  const attempt = attemptAt(log, key);
  return attempt?.failures ? attempt.at + retryDelay(kind, attempt.failures) : 0;
}

export const isInFlight = ({ live }: Pod, kind: Operation['kind']): boolean =>
  live.inFlight.some(({ operation }) => operation.kind === kind);
