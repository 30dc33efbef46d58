// Readings that rows of several tables share.
import type { Fact } from '../../../events/index.js';
import { unclassifiedError } from '../failures.js';
import { apiOutageIn, runtimeOutageIn } from '../outages.js';
import type { Line } from '../line.js';
import type { Facts, Reading } from '../table.js';

/** Ties the line's pod name to its UID, if it has both and no earlier line did so. */
export function podSeen(line: Line): Fact | undefined {
  if (!line.mayHaveUid) return undefined;
  const { pod } = line;
  if (pod.uid === undefined || pod.name === undefined) return undefined;
  return (line.link = { type: 'pod.seen', pod });
}

/** The facts, or if there are none, at least the tie between the pod's name and its UID. */
export const orPodSeen = (line: Line, facts: readonly (Fact | undefined)[]): Facts =>
  facts.some((fact) => fact !== undefined) ? facts : podSeen(line);

export const apiOutage: Reading = (line) => apiOutageIn(line.rawError);
export const runtimeOutage: Reading = (line) => runtimeOutageIn(line.rawError);

/** A call that no other fact stands for. A kubelet also tries some that its runtime may not have. */
export const failedCall: Reading = (line) =>
  runtimeOutage(line) ??
  (line.rawError.includes('code = Unimplemented') ? undefined : unclassifiedError(line.rawError));
