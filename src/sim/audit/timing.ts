// How long `explain` says that each step of a pod's start and deletion took.
import { MILLISECOND, SECOND, type Micros } from '../../events/index.js';
import type { RequestKind } from '../../engine/index.js';
import {
  isSlow,
  slowestOf,
  startUpTiming,
  teardownTiming,
  timingsSince,
  type TimedStep,
  type Timing,
} from '../../projections/timing/index.js';
import type { Run } from '../world/records.js';
import { differs, type ExactInvariant, type PodUnderAudit, type Problems } from './audit.js';
import { wasServed, type CallRecord, type Diary } from './diary.js';

/** A reply or a watch event may take this long to reach the node. */
const TOLERANCE = 110 * MILLISECOND;

type Instant = Micros | null | undefined;
type Span = readonly [step: string, subject: string | undefined, from: Instant, to: Instant];

const isNear = (found: Instant, expected: Instant): boolean =>
  Math.abs((found ?? 0) - (expected ?? 0)) <= TOLERANCE;

const latest = (times: readonly Instant[]): Instant =>
  times.length > 0 ? Math.max(...times.map((at) => at ?? 0)) : undefined;

const lastDone = (diary: Diary, kind: RequestKind): Instant =>
  latest(
    diary
      .callsOf(kind)
      .filter(wasServed)
      .map(({ endedAt }) => endedAt),
  );

/** `optional` are steps that may be there besides. */
function* compare(timing: Timing | undefined, spans: readonly Span[], optional: string): Problems {
  const left = (timing?.steps ?? []).filter(({ name }) => name !== optional);
  for (const [name, subject, from, to] of spans) {
    if (!from || !to) continue;
    // Two containers may pull one image, and be done at nearly the same time.
    const offBy = (step: TimedStep) => Math.abs(step.from - from) + Math.abs(step.to - to);
    const [step] = left
      .filter(
        (each) =>
          each.name === name && (!subject || each.subject === subject) && isNear(each.to, to),
      )
      .sort((a, b) => offBy(a) - offBy(b));
    if (step) left.splice(left.indexOf(step), 1);
    const isRight = step && isNear(step.from, from) && step.took === step.to - step.from;
    yield !isRight && `${name} ${subject ?? ''} is ${step ? 'timed wrongly' : 'not timed'}`;
  }
  for (const { name } of left) yield `${name} is timed, and was no step of it`;
  if (!timing?.whole) return;

  const edges = timing.steps.flatMap(({ from, to }) => [from, to]).sort((a, b) => a - b);
  const covered = edges.reduce((sum, at, i) => {
    const isInside = timing.steps.some(({ from, to }) => from <= at && at < to);
    return isInside ? sum + (edges[i + 1] ?? at) - at : sum;
  }, 0);
  const unaccounted = Math.max(0, timing.whole.took - covered);
  const longest = Math.max(0, ...timing.steps.map(({ took }) => took));
  yield differs('the time unaccounted for', timing.unaccounted, unaccounted);
  yield differs(
    'the dominant step',
    timing.dominant?.took,
    longest > unaccounted ? longest : undefined,
  );
}

const hasPulled = ({ answer }: CallRecord): boolean =>
  answer?.type === 'replied' && answer.kind === 'pull-image' && !answer.value.wasPresent;

function spansOfRun({ spec: { name }, image, role, startedAt, exit }: Run, diary: Diary): Span[] {
  const pulls = diary.callsOf('pull-image', name);
  const pull = pulls.find(wasServed);
  return [
    ['pull-image', image, pulls[0]?.at, pull && hasPulled(pull) ? pull.endedAt : undefined],
    ['start-container', name, diary.callsOf('create-container', name)[0]?.endedAt, startedAt],
    [
      'run-init-container',
      name,
      startedAt,
      role === 'init' && exit?.code === 0 ? exit.at : undefined,
    ],
  ];
}

/** Only a start that went straight through is judged, since the engine forgets old runs. */
function* auditStartUp({ pod, diary, belief }: PodUnderAudit): Problems {
  const sandboxes = diary.callsOf('run-sandbox');
  const isFirstOfAll = [...diary.runs, ...pod.sandboxes].every((part) => part.attempt === 0);
  if (!isFirstOfAll || belief.stop || diary.wasEdited || diary.runs.some((run) => !run.startedAt))
    return;
  const deferral = belief.errors['pod.start-deferred']?.first;
  if (pod.spec.ephemeralContainers ?? (deferral?.at ?? 0) > (sandboxes[0]?.at ?? Infinity)) return;
  const timing = startUpTiming(belief);
  const apps = diary.runs.filter(({ role }) => role === 'app');
  if (apps.length < pod.spec.containers.length) {
    return yield !!timing?.whole && 'its start is timed, and is not over';
  }

  const arrival = belief.addition?.at;
  const running = latest(apps.map(({ startedAt }) => startedAt));
  const passes = diary.runs.map((run) => diary.resultsOf(run, 'readiness')?.firstPassAt);
  const ready = latest(passes.filter(Boolean));
  const mounts = diary.callsOf('mount-volume').filter(wasServed);
  const lastMount = mounts.find(({ endedAt }) => endedAt === lastDone(diary, 'mount-volume'));
  const spans: Span[] = [
    ['schedule', undefined, pod.kind === 'static' ? undefined : pod.createdAt, arrival],
    [
      'mount-volumes',
      mounts.length > 1 ? undefined : lastMount?.request.name,
      arrival,
      lastMount?.endedAt,
    ],
    [
      'await-network',
      undefined,
      deferral?.until === 'network' ? deferral.at : undefined,
      sandboxes[0]?.at,
    ],
    ['create-sandbox', undefined, sandboxes[0]?.at, lastDone(diary, 'run-sandbox')],
    ...diary.runs.flatMap((run) => spansOfRun(run, diary)),
  ];
  const isWaitedFor = (ready ?? 0) > (running ?? 0) + TOLERANCE;
  if (isWaitedFor) spans.push(['become-ready', undefined, running, ready]);
  yield* compare(timing, spans, isWaitedFor ? '' : 'become-ready');
  yield !isNear(timing?.whole?.from, pod.createdAt) && 'its start begins at another time';
  yield !isNear(timing?.whole?.to, latest([running, ready])) && 'its start ends at another time';
}

function* auditTeardown({ pod, diary, belief }: PodUnderAudit): Problems {
  const { stop, deletion } = belief;
  const asked = stop?.at ?? 0;
  const runs = diary.runs.filter(({ exit }) => (exit?.at ?? 0) > asked);
  // The node may hear of the deletion before an exit that did not follow from it.
  const isRace = diary.runs.some(
    ({ exit }) =>
      exit && isNear(exit.at, asked) && (exit.cause !== 'terminated' || exit.at <= asked),
  );
  const isPlain = diary.runs.every(({ attempt, sandbox }) => attempt + sandbox.attempt === 0);
  const isAsked = stop?.type === 'pod.deletion-requested' || stop?.type === 'pod.removed';
  if (
    !isAsked ||
    runs.length === 0 ||
    isRace ||
    !isPlain ||
    diary.failing('mount-volume').length > 0
  )
    return;

  const timing = teardownTiming(belief);
  const released = lastDone(diary, 'stop-sandbox');
  const [unmounted, cgroupGone] = [
    lastDone(diary, 'unmount-volume'),
    lastDone(diary, 'remove-cgroup'),
  ];
  const isGraceful = deletion !== null && (pod.removedAt ?? 0) > (cgroupGone ?? 0);
  const spans: Span[] = [
    ...runs.map(({ spec, exit }): Span => ['stop-containers', spec.name, asked, exit?.at]),
    ['release-network', undefined, latest(runs.map(({ exit }) => exit?.at)), released],
    ['unmount-volumes', undefined, released, unmounted],
    ['remove-cgroup', undefined, unmounted, cgroupGone],
    ['delete-object', undefined, cgroupGone, isGraceful ? pod.removedAt : undefined],
  ];
  yield* compare(timing, spans, isGraceful ? '' : 'delete-object');
  yield !isNear(timing?.whole?.from, asked) && 'its deletion begins at another time';
  yield (
    !isNear(timing?.whole?.to, latest([pod.removedAt, cgroupGone])) &&
    'its deletion ends at another time'
  );
}

/** What a report on the node would tell of it. */
function* auditReport({ belief, now }: PodUnderAudit): Problems {
  const timings = timingsSince(belief);
  const stagesOf = (some: readonly (Timing | undefined)[]) =>
    some.flatMap((one) => one?.stage ?? []);
  yield differs(
    'what is timed',
    stagesOf(timings),
    stagesOf([startUpTiming(belief), teardownTiming(belief)]),
  );
  yield timingsSince(belief, now + SECOND).length > 0 && 'what is over is still told';
  yield differs(
    'what is ranked',
    stagesOf(slowestOf(timings)),
    stagesOf(timings.filter(({ whole }) => whole)),
  );
  for (const timing of timings) {
    yield differs('being slow', isSlow(timing), (timing.whole?.took ?? 0) >= 30 * SECOND);
    yield !timing.whole && timing.steps.length === 0 && 'it has an empty timing';
  }
}

export const TIMING_AUDIT: ExactInvariant = {
  name: 'timings-are-true',
  atRest: auditStartUp,
  *onceGone(audited) {
    yield* auditTeardown(audited);
    if (audited.evidence) yield* auditReport(audited);
  },
};
