// Reads `kubectl describe pod` and `kubectl describe node` back into the objects that they show.
import { formatTime, MILLISECOND, SECOND, type Micros, type PodRef } from '../../events/index.js';
import { between } from '../messages/strings.js';
import { integerOf } from '../messages/values.js';
import { ageOf, eventRowsIn, podOfRows, reportEventRows, type EventRow } from './event-table.js';
import { reportNode } from './nodes.js';
import { refOf, workloadOf, type ContainerStatus, type PodObject } from './pod-object.js';
import { lastChangeOf, reportCreation, reportStatus } from './pods.js';
import { estimate, momentOf, type Path, type Witness } from './witness.js';

/** A `Key: value` line, with the lines that are indented under it. */
interface Field {
  readonly key: string;
  readonly value: string;
  readonly index: number;
  readonly indent: number;
  readonly children: Field[];
}

function outline(lines: readonly string[]): Field {
  const root: Field = { key: '', value: '', index: 0, indent: -1, children: [] };
  const open = [root];
  lines.forEach((line, index) => {
    const colon = line.indexOf(':');
    if (colon < 0) return;
    const indent = line.search(/\S/);
    const field = {
      key: line.slice(indent, colon),
      value: line.slice(colon + 1).trim(),
      index,
      indent,
      children: [],
    };
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    open.at(-1)?.children.push(field);
    open.push(field);
  });
  return root;
}

const child = (parent: Field | undefined, key: string): Field | undefined =>
  parent?.children.find((field) => field.key === key);

const valueOf = (parent: Field | undefined, key: string): string | undefined =>
  child(parent, key)?.value;

const DATE = String.raw`\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d [+-]\d{4}`;

function timestampOf(text: string | undefined): string | undefined {
  const at = Date.parse(new RegExp(`^${DATE}`).exec(text ?? '')?.[0] ?? '') * MILLISECOND;
  return Number.isSafeInteger(at) && at > 0 ? formatTime(at).replace('.000000', '') : undefined;
}

function stateOf(field: Field | undefined): ContainerStatus['state'] {
  const reason = valueOf(field, 'Reason');
  const message = valueOf(field, 'Message');
  const startedAt = timestampOf(valueOf(field, 'Started'));
  if (field?.value === 'Waiting') return { waiting: { reason, message } };
  if (field?.value === 'Running') return { running: { startedAt } };
  if (field?.value !== 'Terminated') return undefined;
  const finishedAt = timestampOf(valueOf(field, 'Finished'));
  const exitCode = integerOf(valueOf(field, 'Exit Code'));
  return { terminated: { reason, message, startedAt, finishedAt, exitCode } };
}

/** At any depth, since a paste may begin anywhere in the description. */
function containersIn(root: Field): Field[] {
  const fields = [root];
  for (const field of fields) for (const each of field.children) fields.push(each);
  return fields.filter(
    (field) => stateOf(child(field, 'State')) ?? stateOf(child(field, 'Last State')),
  );
}

const statusOf = (container: Field): ContainerStatus => ({
  name: container.value === '' && container.key !== '' ? container.key : undefined,
  containerID: valueOf(container, 'Container ID'),
  image: valueOf(container, 'Image'),
  restartCount: integerOf(valueOf(container, 'Restart Count')),
  state: stateOf(child(container, 'State')),
  lastState: stateOf(child(container, 'Last State')),
});

/** The line that shows a field of the Pod, counted from 0. */
function indexOfPodField(
  root: Field,
  containers: readonly Field[],
  [, key, position, state]: Path,
): number {
  const field =
    typeof position === 'number'
      ? child(containers[position], state === 'lastState' ? 'Last State' : 'State')
      : child(root, key === 'reason' ? 'Reason' : key === 'phase' ? 'Status' : 'Name');
  return field?.index ?? 0;
}

function podIn(
  root: Field,
  containers: readonly Field[],
  lines: readonly string[],
  named: PodRef,
): PodObject {
  const name = valueOf(root, 'Name') ?? named.name;
  const mirror = /kubernetes\.io\/config\.mirror[:=] ?(\w{32})/.exec(lines.join('\n'))?.[1];
  return {
    metadata: {
      name,
      namespace: valueOf(root, 'Namespace') ?? named.namespace,
      uid: named.name === name && !mirror ? named.uid : undefined,
      annotations: { 'kubernetes.io/config.mirror': mirror },
    },
    status: {
      phase: valueOf(root, 'Status'),
      reason: valueOf(root, 'Reason'),
      message: valueOf(root, 'Message'),
      podIP: valueOf(root, 'IP'),
      startTime: timestampOf(valueOf(root, 'Start Time')),
      containerStatuses: containers.map(statusOf),
    },
  };
}

/** The pod's start is shown both as a time and as an age, which together date the description. */
function timeOfDescription(pod: PodObject, rows: readonly EventRow[], fallback: Micros): Micros {
  const start = momentOf(pod.status?.startTime)?.at;
  const age = ageOf(rows.find(({ cells }) => cells.reason === 'Scheduled')?.cells.age);
  const takenAt = start !== undefined && age !== undefined ? start + age : fallback;
  return Math.max(takenAt, lastChangeOf(pod)?.at ?? 0);
}

function reportTermination(root: Field, pod: PodObject, takenAt: Micros, witness: Witness): void {
  const status = child(root, 'Status');
  if (!status?.value.startsWith('Terminating')) return;
  const grace = ageOf(valueOf(root, 'Termination Grace Period'));
  // It has lasted this long since the deadline. Before the deadline, the age shows as <invalid>.
  const overdue = ageOf(between(status.value, '(lasts ', ')'));
  const requestedAt = overdue === undefined ? takenAt : takenAt - overdue - (grace ?? 0);
  const graceSeconds = grace === undefined ? undefined : Math.round(grace / SECOND);
  witness.report(
    { type: 'pod.deletion-requested', pod: refOf(pod), graceSeconds },
    estimate(requestedAt),
    {
      path: [status.index],
      quote: `Status: ${status.value}`,
    },
  );
}

function reportDescribedPod(
  root: Field,
  lines: readonly string[],
  fallback: Micros,
  anyWitness: Witness,
): void {
  const witness = anyWitness.on(valueOf(root, 'Node')?.split('/')[0]);
  const containers = containersIn(root);
  const byField = witness.locating((path) => [indexOfPodField(root, containers, path)]);
  const rows = eventRowsIn(lines);
  const pod = podIn(root, containers, lines, podOfRows(rows));
  const takenAt = timeOfDescription(pod, rows, fallback);
  const oldestAge = rows.reduce(
    (oldest, { cells }) => Math.max(oldest, ageOf(cells.span ?? cells.age) ?? 0),
    0,
  );
  const [only, ...others] = pod.status?.containerStatuses ?? [];

  reportCreation(pod, momentOf(pod.status?.startTime) ?? estimate(takenAt - oldestAge), byField);
  reportTermination(root, pod, takenAt, witness);
  const container = others.length === 0 ? only?.name : undefined;
  reportEventRows(rows, { pod: workloadOf(pod), container }, takenAt, witness);
  reportStatus(pod, estimate(takenAt), byField);

  // The node controller's word on a silent node stands, unless the kubelet has spoken since.
  const last = rows.at(-1);
  if (last?.cells.reason === 'NodeNotReady')
    reportEventRows([last], { node: undefined }, takenAt, witness);
}

const CONDITION_ROW = new RegExp(
  String.raw`^(\w{1,64}) (True|False|Unknown) (${DATE}) (${DATE}) (\w{1,64}) ?(.*)`,
);

function reportDescribedNode(
  root: Field,
  lines: readonly string[],
  fallback: Micros,
  witness: Witness,
): void {
  const conditions = lines.map((line) => {
    const [, type, status, heartbeat, transition, reason, message] =
      CONDITION_ROW.exec(line.trim().replace(/\s+/g, ' ')) ?? [];
    return {
      type,
      status,
      reason,
      message,
      lastHeartbeatTime: timestampOf(heartbeat),
      lastTransitionTime: timestampOf(transition),
    };
  });
  const name = valueOf(root, 'Name');
  const info = child(root, 'System Info');
  const nodeInfo = {
    kubeletVersion: valueOf(info, 'Kubelet Version'),
    containerRuntimeVersion: valueOf(info, 'Container Runtime Version'),
  };
  // There is one condition for each line, most of them empty, so its position is its line's.
  const byField = witness.locating(([, , position = 0]) => [position]);
  reportNode({ metadata: { name }, status: { conditions, nodeInfo } }, byField, estimate(fallback));

  // A kubelet that is Ready renews its lease every few seconds.
  const isReady = conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
  const renewal = momentOf(timestampOf(valueOf(child(root, 'Lease'), 'RenewTime')))?.at;
  reportEventRows(
    eventRowsIn(lines),
    { node: name },
    (isReady ? renewal : undefined) ?? fallback,
    witness,
  );
}

/** `witness` takes the index of a line as its path. Returns whether it was a pod or a node. */
export function reportDescription(
  lines: readonly string[],
  takenAt: Micros,
  witness: Witness,
): boolean {
  const root = outline(lines);
  const hasAny = (...keys: string[]): boolean => keys.some((key) => child(root, key));
  if (!hasAny('Name')) return false;
  if (hasAny('Roles', 'Unschedulable', 'System Info'))
    reportDescribedNode(root, lines, takenAt, witness);
  else if (hasAny('Node', 'Containers')) reportDescribedPod(root, lines, takenAt, witness);
  else return false;
  return true;
}

/** For any part of a description: its events, a container's state, or the pod's status. */
export function reportFragment(
  lines: readonly string[],
  takenAt: Micros,
  witness: Witness,
): boolean {
  const root = outline(lines);
  const status = valueOf(root, 'Status') ?? '';
  if (containersIn(root).length > 0 || /^(?:Terminating \(lasts|Failed$)/.test(status)) {
    reportDescribedPod(root, lines, takenAt, witness);
    return true;
  }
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
