// While the node waits for a call, the step that it belongs to must be blocked, for that very reason.
import type { RequestKind } from '../../engine/index.js';
import { progressOf, sideStepsOf } from '../../projections/pod-progress.js';
import type { LifecycleStep, StepName } from '../../projections/steps.js';
import { blockersOf } from '../../projections/verdict.js';
import type { PodUnderAudit, Problems } from './audit.js';
import { MOUNT_CALLS } from './containers.js';
import { refusalOf, type CallRecord } from './diary.js';

const WORK: Readonly<Partial<Record<RequestKind, readonly [StepName, reason: string]>>> = {
  'await-attachment': ['mount-volumes', 'not-attached'],
  'stage-volume': ['mount-volumes', 'not-staged'],
  'mount-volume': ['mount-volumes', 'not-mounted'],
  'run-sandbox': ['create-sandbox', 'start-in-flight'],
  'pull-image': ['pull-image', 'no-image'],
  'start-container': ['start-container', 'not-running'],
  'stop-container': ['stop-containers', 'container-running'],
  'stop-sandbox': ['release-network', 'network-held'],
  'unmount-volume': ['unmount-volumes', 'volume-mounted'],
  'remove-cgroup': ['remove-cgroup', 'cgroup-present'],
  'delete-pod': ['delete-object', 'not-deleted'],
  'remove-sandbox': ['remove-sandbox', 'not-removed'],
};

export const stepOfCall = ({ request }: CallRecord): StepName | undefined =>
  WORK[request.kind]?.[0];

export function stepsOf({
  belief,
  node,
  now,
}: Pick<PodUnderAudit, 'belief' | 'node' | 'now'>): LifecycleStep[] {
  return progressOf(belief, node, now).steps.map(({ step }) => step);
}

export const reasonsOf = ({ verdict }: LifecycleStep): string[] =>
  blockersOf(verdict).map(({ reason }) => reason);

export function* auditWorkUnderWay({ request }: CallRecord, audited: PodUnderAudit): Problems {
  const { pod, diary, belief, node, now } = audited;
  const [name, reason] = WORK[request.kind] ?? [];
  const isMount = MOUNT_CALLS.some((kind) => kind === request.kind);
  // After a refusal the reason is the error, which is judged at rest.
  if (!name || diary.calls.some(refusalOf) || (isMount && diary.wasEdited)) return;
  const steps = name === 'remove-sandbox' ? sideStepsOf(belief, node, now) : stepsOf(audited);
  const step = steps.find((each) => each.name === name);
  if (!step) return;
  const expected = name === 'delete-object' && belief.finalizers.length > 0 ? 'finalizers' : reason;
  const reasons = reasonsOf(step);
  yield (
    !reasons.includes(expected ?? '') &&
    !pod.removedAt &&
    `${name} waits for ${request.kind}, and says ${reasons.join()}`
  );
  const isMisfiled = steps.some(
    (other) =>
      other !== step && other.next.some((next) => 'kind' in next && next.kind === request.kind),
  );
  yield isMisfiled && `${request.kind} is the work of another step than ${name}`;
}
