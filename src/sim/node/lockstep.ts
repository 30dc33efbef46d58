// Under the `lockstep` fault, a scenario's steps say which call is answered when.
import type { Request } from '../../engine/index.js';
import { InputError, LATE_EFFECT, SECOND, type Micros } from '../../events/index.js';
import type { AnswerStep } from '../faults.js';

export interface HeldCall<Exchange> {
  readonly exchange: Exchange;
  /** What a step says to choose it. */
  readonly choice: AnswerStep;
  /** Its caller has given up on it, so it can only take effect, unheard. */
  readonly isAbandoned: boolean;
}

/** An abandoned call that has not landed by then never does. */
const LANDS_WITHIN = LATE_EFFECT - SECOND;

/** Probes and the node's own polls never end, so they are answered at once. */
export const waitsItsTurn = (request: Request): boolean =>
  request.kind === 'list-runtime'
    ? request.podUid !== undefined
    : 'pod' in request && request.kind !== 'probe';

export class Lockstep<Exchange extends { readonly call: { readonly request: Request } }> {
  /** How many it has ever held. */
  count = 0;
  /** Each with the time until which it can land. */
  private readonly held = new Map<Exchange, Micros>();

  constructor(private readonly clock: { readonly now: Micros }) {}

  hold(exchange: Exchange): void {
    this.count += 1;
    this.held.set(exchange, Infinity);
  }

  abandon(exchange: Exchange): void {
    if (exchange.call.request.kind === 'list-runtime') this.held.delete(exchange);
    if (this.held.has(exchange)) this.held.set(exchange, this.clock.now + LANDS_WITHIN);
  }

  release(exchange: Exchange): boolean {
    return this.held.delete(exchange);
  }

  clear(): void {
    this.held.clear();
  }

  /** Oldest first. */
  calls(): HeldCall<Exchange>[] {
    const calls: HeldCall<Exchange>[] = [];
    for (const [exchange, until] of this.held) {
      if (until <= this.clock.now) continue;
      const { request } = exchange.call;
      const [call, name] = [request.kind, 'name' in request ? request.name : undefined];
      const skip = calls.filter(
        ({ choice }) => choice.call === call && choice.name === name,
      ).length;
      const choice = { call, ...(name && { name }), ...(skip > 0 && { skip }) };
      calls.push({ exchange, choice, isAbandoned: until < Infinity });
    }
    return calls;
  }

  choose({ call, name, skip = 0 }: AnswerStep): Exchange {
    const calls = this.calls();
    const chosen = calls.filter(
      ({ choice }) => choice.call === call && (name === undefined || choice.name === name),
    )[skip];
    if (chosen) return chosen.exchange;
    const waiting = calls.map(({ choice }) => [choice.call, choice.name ?? []].flat().join(' '));
    const hint = waiting.length > 0 ? `these are: ${waiting.join(', ')}` : 'none is';
    throw new InputError(`no such call is held by a lockstep fault; ${hint}`);
  }
}
