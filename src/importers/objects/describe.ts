// Tells what a `kubectl describe`, or a part of one, is about. Here a witness takes the index of a
// line as its path.
import type { Micros } from '../../events/index.js';
import { conditionRowsIn, reportDescribedNode } from './described-node.js';
import { containersIn, reportDescribedPod } from './described-pod.js';
import { eventRowsIn, podOfRows, reportEventRows } from './event-table.js';
import { child, outline, valueOf, type Field } from './outline.js';
import type { Witness } from './witness.js';

const hasAny = (root: Field, ...keys: string[]): boolean => keys.some((key) => child(root, key));

const isNode = (root: Field, lines: readonly string[]): boolean =>
  hasAny(root, 'Roles', 'Unschedulable', 'System Info') ||
  conditionRowsIn(lines).some(({ condition }) => /^Ready$|Pressure$/.test(condition.type ?? ''));

const isPod = (root: Field): boolean =>
  (hasAny(root, 'Name') && hasAny(root, 'Node', 'Containers')) ||
  containersIn(root).length > 0 ||
  valueOf(root, 'Status')?.startsWith('Terminating (lasts') === true ||
  valueOf(root, 'Reason') === 'Evicted';

/** Returns whether the lines describe a pod or a node. */
export function reportDescription(
  lines: readonly string[],
  takenAt: Micros,
  witness: Witness,
): boolean {
  const root = outline(lines);
  if (isPod(root)) reportDescribedPod(root, lines, takenAt, witness);
  else if (isNode(root, lines)) reportDescribedNode(root, lines, takenAt, witness);
  else return false;
  return true;
}

/** For rows of Events with nothing around them. Returns whether there were any. */
export function reportEventTable(
  lines: readonly string[],
  takenAt: Micros,
  witness: Witness,
): boolean {
  const rows = eventRowsIn(lines);
  const isOfNode = rows.some(({ cells }) =>
    /^Node(?:Has|Allocatable|Ready)/.test(cells.reason ?? ''),
  );
  reportEventRows(
    rows,
    isOfNode ? { node: undefined } : { pod: podOfRows(rows) },
    takenAt,
    witness,
  );
  return rows.length > 0;
}
