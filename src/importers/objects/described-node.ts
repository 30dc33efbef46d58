// Reads `kubectl describe node` back into the Node that it shows.
import type { Micros } from '../../events/index.js';
import { eventRowsIn, reportEventRows } from './event-table.js';
import { reportNode } from './nodes.js';
import { child, DATE, timestampOf, valueOf, type Field } from './outline.js';
import type { Condition } from './pod-object.js';
import { estimate, momentOf, type Witness } from './witness.js';

const CONDITION_ROW = new RegExp(
  String.raw`^(\w{1,64}) (True|False|Unknown) (${DATE}) (${DATE}) (\w{1,64}) ?(.*)`,
);

export interface ConditionRow {
  readonly index: number;
  readonly condition: Condition;
}

export const conditionRowsIn = (lines: readonly string[]): ConditionRow[] =>
  lines.flatMap((line, index) => {
    const cells = CONDITION_ROW.exec(line.trim().replace(/\s+/g, ' '));
    if (!cells) return [];
    const [, type, status, heartbeat, transition, reason, message] = cells;
    const times = {
      lastHeartbeatTime: timestampOf(heartbeat),
      lastTransitionTime: timestampOf(transition),
    };
    return { index, condition: { type, status, reason, message, ...times } };
  });

export function reportDescribedNode(
  root: Field,
  lines: readonly string[],
  fallback: Micros,
  witness: Witness,
): void {
  const rows = conditionRowsIn(lines);
  const conditions = rows.map(({ condition }) => condition);
  const name = valueOf(root, 'Name');
  const info = child(root, 'System Info');
  const nodeInfo = {
    kubeletVersion: valueOf(info, 'Kubelet Version'),
    containerRuntimeVersion: valueOf(info, 'Container Runtime Version'),
  };
  const byField = witness.locating(([, , position]) => [rows[Number(position)]?.index ?? 0]);
  reportNode({ metadata: { name }, status: { conditions, nodeInfo } }, byField, estimate(fallback));

  // A kubelet that is Ready renews its lease every few seconds, which dates the description.
  const isReady = conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
  const renewal = momentOf(timestampOf(valueOf(child(root, 'Lease'), 'RenewTime')))?.at;
  const takenAt = (isReady ? renewal : undefined) ?? fallback;
  reportEventRows(eventRowsIn(lines), { node: name }, takenAt, witness);
}
