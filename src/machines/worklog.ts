// What the engine has tried, for one pod or for the node. Only live tapes have any.
import { workKey } from '../events/index.js';
import type { Attempt, EventOf, Operation, Work } from '../events/index.js';
import { extend, type Streak } from './streak.js';

type Started = EventOf<'operation.started'>;
type Finished = EventOf<'operation.finished'>;

export interface WorkRecord extends Attempt {
  /** While it is failing: what failed, and its errors. A baseline keeps neither. */
  readonly failing?: { readonly operation: Operation; readonly errors: Streak<Finished> };
}

export interface Worklog {
  /** Operations that have started and whose outcome is not yet known. */
  inFlight: readonly Started[];
  /** Work that is failing, and work whose success no other fact shows. */
  attempts: readonly WorkRecord[];
}

/** Beyond this the oldest are dropped, which at worst repeats a piece of work early. */
const ATTEMPTS_MAX = 512;

/** No other fact shows that these were done. */
const REMEMBERED: ReadonlySet<Operation['kind']> = new Set([
  'create-cgroup',
  'weigh-qos-cgroups',
  'await-attachment',
  'mount-volume',
  'run-hook',
  'delete-pod',
]);

export function lastAttempt({ attempts }: Worklog, work: Work): WorkRecord | undefined {
  if (attempts.length === 0) return undefined;
  const key = workKey(work);
  return attempts.find((attempt) => attempt.key === key);
}

export const hasWorked = (log: Worklog, work: Work): boolean =>
  lastAttempt(log, work)?.failures === 0;

export const isInFlight = ({ inFlight }: Worklog, kind: Operation['kind']): boolean =>
  inFlight.some(({ operation }) => operation.kind === kind);

/** The errors of the work of that kind that failed last. */
export const errorsOf = ({ attempts }: Worklog, kind: Operation['kind']): Streak<Finished> | null =>
  attempts.findLast(({ failing }) => failing?.operation.kind === kind)?.failing?.errors ?? null;

function recordOf(log: Worklog, operation: Operation, end: Finished): WorkRecord {
  const key = workKey(operation);
  if (end.outcome === 'succeeded') return { key, failures: 0, at: end.at };
  const before = lastAttempt(log, operation);
  const errors = extend(before?.failing?.errors ?? null, end);
  return { key, failures: (before?.failures ?? 0) + 1, at: end.at, failing: { operation, errors } };
}

function noteAttempt(log: Worklog, operation: Operation, end: Finished): void {
  // Hooks run at least once, so one that may not have run is not remembered.
  if (operation.kind === 'run-hook' && end.outcome === 'unknown') return;
  const succeeded = end.outcome === 'succeeded';
  const isKept = !succeeded || REMEMBERED.has(operation.kind);
  if (!isKept && log.attempts.length === 0) return;

  const record = recordOf(log, operation, end);
  const isRemoval = operation.kind === 'remove-container' || operation.kind === 'remove-sandbox';
  const obsolete = succeeded && isRemoval ? `/${operation.id}` : null;
  const attempts = log.attempts.filter(
    ({ key }) => key !== record.key && !(obsolete && key.endsWith(obsolete)),
  );
  if (isKept) attempts.push(record);
  if (attempts.length > ATTEMPTS_MAX) attempts.shift();
  log.attempts = attempts;
}

export type OperationEnd = EventOf<'operation.finished' | 'operation.settled'>;

/** An operation that ends in doubt counts as under way until a listing has settled it. */
export const isStillInDoubt = (end: OperationEnd): end is Finished & { inDoubt: true } =>
  end.type === 'operation.finished' && end.inDoubt === true;

/** Returns the operation that ended, if it is one of this log's. */
export function noteEnd(log: Worklog, end: OperationEnd): Operation | undefined {
  const started = log.inFlight.find(({ operationId }) => operationId === end.operationId);
  if (!started) return undefined;
  if (end.type === 'operation.finished') noteAttempt(log, started.operation, end);
  if (!isStillInDoubt(end)) log.inFlight = log.inFlight.filter((other) => other !== started);
  return started.operation;
}
