// Facts that only a live tape holds: those of the engine, its driver and the simulator.
import * as t from 'io-ts';
import { Integer, oneOf } from '../codec.js';
import { Operation } from '../operations.js';
import { fact, withError } from './define.js';

export const liveFacts = [
  /** A deadline that the projections had asked for came due. */
  fact('clock.ticked'),
  fact('operation.started', { operationId: Integer, operation: Operation }),
  /** After a timeout or a crash the outcome is `unknown`, until a listing settles it. */
  fact(
    'operation.finished',
    { operationId: Integer, outcome: oneOf('succeeded', 'failed', 'unknown') },
    withError,
  ),
  fact('fault.injected', { fault: t.string }, { target: t.string, until: Integer }),
] as const;
