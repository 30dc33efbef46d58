// No call comes too soon, out of turn, or for work that is done.
import { formatDuration, SECOND, type Micros, type PodSpec } from '../../events/index.js';
import type { Request } from '../../engine/index.js';
import { isUnderPressure } from '../../projections/node-conditions.js';
import { containerSpecNamed } from '../scenario/manifest.js';
import { graceSecondsOf, isAlive, type Run } from '../world/records.js';
import { differs, type ExactInvariant, type PodUnderAudit, type Problems } from './audit.js';
import { backOffEnd, containersInTurn, LAUNCH_CALLS } from './containers.js';
import {
  wasServed,
  refusalOf,
  partName,
  partOfCall,
  type CallRecord,
  type Diary,
} from './diary.js';

const SLACK = SECOND / 10;
const STOP_SECONDS_MIN = 2;

const REPEATABLE = [
  'pull-image',
  'create-container',
  'run-sandbox',
  'write-status',
  'create-mirror',
];

const variantOf = (request: Request): string =>
  'hook' in request ? request.hook : 'image' in request ? request.image : '';

const triesOf = (request: Request, diary: Diary): CallRecord[] =>
  diary
    .callsOf(request.kind, partOfCall(request))
    .filter(
      (call) =>
        request.kind === 'create-container' || variantOf(call.request) === variantOf(request),
    );

function mayRepeat(request: Request, diary: Diary): boolean {
  if (request.kind !== 'await-attachment') return REPEATABLE.includes(request.kind);
  const attached = triesOf(request, diary).findLast(wasServed);
  const staged = diary.callsOf('stage-volume', request.name).at(-1);
  return !!staged && !!refusalOf(staged) && staged.at > (attached?.at ?? 0);
}

/** When work whose last try was refused is due again, as the engine's manual gives it. */
export function retryDueAt(request: Request, diary: Diary): Micros | undefined {
  const tries = triesOf(request, diary);
  const failures = tries.length - 1 - tries.findLastIndex((call) => !refusalOf(call));
  if (failures === 0) return undefined;
  const doubled = (first: number, most: number) => Math.min(most, first * 2 ** (failures - 1));
  const seconds = () => {
    if (request.kind === 'pull-image') return doubled(10, request.policy === 'Never' ? 10 : 300);
    if (request.kind === 'write-status') return Math.max(5, doubled(0.5, 10));
    return doubled(0.5, /(mount|stage)-volume/.test(request.kind) ? 122 : 10);
  };
  return (tries.at(-1)?.endedAt ?? 0) + seconds() * SECOND;
}

/** The grace period that a run is due, if it is told to stop now. */
function graceDueTo(run: Run, { pod, diary, belief }: PodUnderAudit): number {
  const { deletion, disruption, stop } = belief;
  const evicted = disruption?.type === 'pod.evicted' ? disruption.graceSeconds : undefined;
  const overrides = [deletion?.graceSeconds, evicted].filter((seconds) => seconds !== undefined);
  const ofPod = Math.max(
    1,
    overrides.length > 0 ? Math.min(...overrides) : graceSecondsOf(pod.spec),
  );
  const probe = (['startup', 'liveness'] as const).find(
    (kind) => diary.verdictOf(run, kind) === false,
  );
  return (
    (probe && !stop ? run.spec[`${probe}Probe`]?.terminationGracePeriodSeconds : undefined) ?? ofPod
  );
}

/** A listing may show a container running before its start has answered. */
const isSeenToHaveStarted = (request: Request, { belief }: PodUnderAudit): boolean =>
  belief.containers.findLast(({ name }) => name === partName(request))?.position.state !==
  'pending';

function* auditStop(graceSeconds: number, run: Run, audited: PodUnderAudit): Problems {
  const { pod, diary, belief, now } = audited;
  const [hook] = diary.hooksOf(run, 'preStop');
  const owesHook = run.spec.lifecycle?.preStop !== undefined;
  yield differs(`running the preStop hook of ${run.spec.name}`, hook !== undefined, owesHook);

  const request = belief.containers.find(({ id }) => id === run.id)?.stopRequest;
  const { at = now, graceSeconds: granted = 0 } = request ?? {};
  const isRetry = diary.callsOf('stop-container', run.id).length > 0;
  const left = Math.max(STOP_SECONDS_MIN, granted - (isRetry ? 0 : (now - at) / SECOND));
  const place = placeOf(run.spec.name, pod.spec);
  const starting = diary
    .callsOf('start-container')
    .find(
      ({ request, endedAt }) =>
        endedAt === null &&
        !isSeenToHaveStarted(request, audited) &&
        placeOf(request.name, pod.spec) > place,
    );
  const isHasty = run.role === 'sidecar' && belief.stop !== null && now < at + granted * SECOND;
  yield isHasty && starting && `${run.spec.name} is stopped as ${starting.request.name} starts`;
  // If the stop was refused as well as the hook, the hook is owed again while there is time.
  const [lastHook, lastStop] = [
    diary.hooksOf(run, 'preStop').at(-1),
    diary.callsOf('stop-container', run.id).at(-1),
  ];
  const isOwed = refusalOf(lastHook) && (lastStop?.at ?? 0) > (lastHook?.at ?? 0);
  yield isOwed && now < at + granted * SECOND && `${run.spec.name} is not given its hook again`;
  const isShortened = isRetry && belief.stop !== null && graceSeconds < left;
  if (Math.abs(graceSeconds - left) < 1.1 || isShortened) return;
  yield `${run.spec.name} gets ${graceSeconds}s to stop, and has ${Math.round(left)}s left`;
}

/** Among those that start one after another. An ephemeral container waits for none. */
const placeOf = (name: string, { initContainers = [], containers }: PodSpec): number => {
  const place = [...initContainers, ...containers].findIndex((each) => each.name === name);
  return place < 0 ? NaN : place;
};

function* auditLaunch(name: string, audited: PodUnderAudit): Problems {
  const { pod, diary, now } = audited;
  const spec = containerSpecNamed(pod.spec, name);
  if (!spec || diary.wasEdited) return;
  const early = (backOffEnd(spec, diary) ?? 0) - now;
  yield early > SLACK && `${name} is restarted ${formatDuration(early)} before its back-off ends`;
  const isFirst = diary.callsOf('pull-image', name).length === 0;
  const hasSandbox = pod.sandboxes.some(({ state }) => state === 'ready');
  const isCalm = hasSandbox && !diary.runs.some(({ exit, role }) => exit && role !== 'init');
  yield (
    isFirst && isCalm && !containersInTurn(audited).includes(spec) && `${name} starts out of turn`
  );
  // It goes ahead of a container that is stuck, but not of one that is on its way.
  const busy = diary.calls.find(
    ({ request, endedAt }) =>
      endedAt === null &&
      LAUNCH_CALLS.includes(request.kind) &&
      !isSeenToHaveStarted(request, audited) &&
      placeOf(partName(request), pod.spec) < placeOf(name, pod.spec) &&
      !diary.callsOf(request.kind, partName(request)).some(refusalOf),
  );
  yield isFirst && isCalm && busy && `${name} does not wait for ${partName(busy.request)}`;
}

/** Work that was refused is tried again from the step that it depends on. */
function* auditRetry(request: Request, { diary, now }: PodUnderAudit): Problems {
  if (request.kind === 'run-hook' && request.hook === 'preStop') {
    const hookAt = triesOf(request, diary).at(-1)?.at;
    const stopAt = diary.callsOf('stop-container', request.id).at(-1)?.at ?? 0;
    yield hookAt !== undefined && stopAt < hookAt && `${request.name} has its preStop hook again`;
  }
  if (request.kind !== 'stage-volume' && request.kind !== 'await-attachment') return;
  const [stage] = diary.failing('stage-volume', request.name);
  const attach = diary.callsOf('await-attachment', request.name).at(-1);
  if (!stage || !attach) return;
  const early = (retryDueAt(stage.request, diary) ?? 0) - now;
  yield early > SLACK && `${request.name} is looked for ${formatDuration(early)} too soon`;
  yield differs(
    'what follows a refused staging',
    request.kind === 'stage-volume',
    attach.at > stage.at && wasServed(attach),
  );
}

/** Are its logs no longer worth their space? */
const isDiscardable = ({ belief, node }: PodUnderAudit): boolean =>
  belief.stop !== null &&
  ((belief.deletion ?? belief.removal) !== null ||
    belief.disruption?.type === 'pod.evicted' ||
    isUnderPressure(node, 'disk'));

export const PACE_AUDIT: ExactInvariant = {
  name: 'calls-keep-their-pace',
  *onCall({ request }, audited) {
    const { pod, diary, now } = audited;
    const { kind } = request;
    const early = kind === 'run-hook' ? 0 : (retryDueAt(request, diary) ?? 0) - now;
    yield early > SLACK && `${kind} is tried again ${formatDuration(early)} too soon`;
    const isDone = !mayRepeat(request, diary) && triesOf(request, diary).some(wasServed);
    yield isDone && `${kind} ${partOfCall(request)} is done twice`;
    yield* auditRetry(request, audited);

    const run = diary.runs.find(({ id }) => id === partOfCall(request));
    if (request.kind === 'stop-container' && run)
      yield* auditStop(request.graceSeconds, run, audited);
    if (request.kind === 'run-hook' && run) {
      yield !run.spec.lifecycle?.[request.hook] && `${run.spec.name} has no ${request.hook} hook`;
    }
    const isJudged = (audited.belief.admission ?? audited.belief.disruption) !== null;
    yield kind === 'create-mirror' && !isJudged && 'it gets a mirror before it is admitted';
    if (kind === 'pull-image') yield* auditLaunch(request.name, audited);
    if (kind === 'create-container') {
      const [pull, create] = [diary.callsOf('pull-image', request.name), triesOf(request, diary)];
      const isPulled = (pull.findLast(wasServed)?.at ?? 0) > (create.at(-1)?.at ?? 0);
      yield !isPulled && `${request.name} is created without a look at its image`;
    }
    if (kind === 'remove-container' && run && !isDiscardable(audited)) {
      const later = diary.runsOf(run.spec.name).filter(({ attempt }) => attempt > run.attempt);
      const isKept = later.length === 0 || (run.exit !== null && later.every(isAlive));
      yield isKept && `the last logs of ${run.spec.name} are thrown away`;
    }
    if (kind === 'remove-sandbox' && !isDiscardable(audited)) {
      yield pod.sandboxes.at(-1)?.id === request.id && 'its newest sandbox is removed';
    }
  },
  *onRecord(record, audited) {
    yield record.type === 'policy.blocked' && 'it is held by a policy that nobody has set';
    const run = audited.diary.runs.find(({ id }) => 'id' in record && id === record.id);
    if (record.type !== 'container.stop-requested' || !run) return;
    yield differs(`the grace of ${run.spec.name}`, record.graceSeconds, graceDueTo(run, audited));
  },
};
