// Evidence times the steps whose two ends it shows, as the node's own tape does, and no others.
import { SECOND, type Micros } from '../../../events/index.js';
import {
  startUpTiming,
  teardownTiming,
  type TimedStep,
  type TimedStepName,
} from '../../../projections/timing/index.js';
import { differs, type Problems } from '../audit.js';
import type { SecondReading } from './reading.js';
import type { EvidenceSource } from './sources.js';

const TIMED_BY: Readonly<Partial<Record<TimedStepName, readonly EvidenceSource[]>>> = {
  schedule: ['pods', 'specs'],
  'mount-volumes': ['pods', 'volumes'],
  'await-network': ['pods', 'sandboxes'],
  'create-sandbox': ['sandboxes'],
  'pull-image': ['launches', 'names'],
  'start-container': ['launches', 'names'],
  'run-init-container': ['containers', 'names'],
};

const isSame = (a: TimedStep, b: TimedStep): boolean =>
  a.name === b.name && a.from === b.from && a.to === b.to;

/** When the evidence must say that it became ready, if that was later than its start. */
function readyAt(
  { evidence, pod, diary }: SecondReading,
  running: Micros,
  isWatched: boolean,
): Micros | undefined {
  const passes = diary.runs.flatMap((run) => diary.resultsOf(run, 'readiness')?.firstPassAt ?? []);
  if (isWatched && evidence.has('probes', 'names') && passes.length > 0) return Math.max(...passes);
  const told = evidence.facts.find(
    (fact) => fact.type === 'pod.status-reported' && fact.startUp?.readyAt,
  );
  // A condition may have flipped many times, so it counts only if the probes explain the wait.
  const patience = pod.spec.containers.map(({ startupProbe, readinessProbe }) =>
    [startupProbe, readinessProbe].reduce(
      (sum, probe) =>
        sum + (probe ? (probe.initialDelaySeconds ?? 0) + 2 * (probe.periodSeconds ?? 10) : 0),
      0,
    ),
  );
  const limit = running + (Math.max(...patience) + 1) * SECOND;
  const hasFailed = evidence.facts.some(
    (fact) =>
      fact.type === 'container.probe-failed' && fact.probe !== 'liveness' && fact.at < limit,
  );
  const isExplained =
    told && evidence.has('specs') && patience.some(Boolean) && (told.at < limit || hasFailed);
  return isExplained ? told.at : undefined;
}

function* auditSummedPulls({ evidence }: SecondReading, steps: readonly TimedStep[]): Problems {
  const { pullsBeganAt = 0, pullsEndedAt = 0 } = evidence.summary ?? {};
  const pulls = steps.filter(({ name }) => name === 'pull-image');
  yield differs('its pulls', [pulls[0]?.from, pulls.at(-1)?.to], [pullsBeganAt, pullsEndedAt]);
  const inner = steps.filter(
    ({ name, from, to }) => name.endsWith('-container') && from > pullsBeganAt && to < pullsEndedAt,
  );
  yield differs('the stretches of its pulls', pulls.length, inner.length > 0 ? 2 : 1);
}

export function* auditDeletion({ read, belief }: SecondReading): Problems {
  const asked = (belief.deletion ?? belief.removal)?.at ?? 0;
  for (const { name, from } of teardownTiming(read)?.steps ?? []) {
    // The last instants of a second stand for all of it in a dump.
    const isExact = name === 'stop-containers' && asked % SECOND < 0.999 * SECOND;
    yield isExact && differs('when it was told to stop', from, asked);
  }
}

export function* auditTiming(reading: SecondReading): Problems {
  const { read, evidence, belief, pod, diary } = reading;
  const isFirstOfAll = [...diary.runs, ...pod.sandboxes].every(({ attempt }) => attempt === 0);
  const hasEnded = diary.runs.some(
    (run) => diary.isStopping(run) || (run.exit && (run.role !== 'init' || run.exit.code !== 0)),
  );
  const isNameless = !evidence.has('names') && pod.spec.initContainers;
  if (!isFirstOfAll || hasEnded || isNameless || belief.stop) return;
  const [found, truth] = [startUpTiming(read), startUpTiming(belief)];
  if (!truth?.whole) {
    const isKnown = evidence.has('specs') || read.containers.some(({ start }) => !start);
    return yield (
      isKnown && !!found?.whole && !evidence.summary && 'its start is timed, and is not over'
    );
  }

  const steps = found?.steps ?? [];
  for (const step of truth.steps) {
    const needed = TIMED_BY[step.name];
    const isMissing =
      needed && evidence.has(...needed) && !steps.some((each) => isSame(each, step));
    yield isMissing && `${step.name} is not timed as it took`;
  }
  for (const { name } of steps) {
    const isMadeUp =
      /sandbox|container|network/.test(name) && !truth.steps.some((step) => step.name === name);
    yield isMadeUp && `${name} is timed, and was no step of it`;
  }
  const { summary } = evidence;
  const hasPulled =
    evidence.has('launches', 'names') && truth.steps.some(({ name }) => name === 'pull-image');
  if (summary && !hasPulled) yield* auditSummedPulls(reading, steps);

  const isStatic = pod.kind === 'static' && evidence.shows(/^pod\.added/);
  const isSummed = summary !== undefined && !isStatic;
  const starts = evidence.facts.filter((fact) => fact.type === 'container.started');
  const lastStart = starts.at(-1);
  const running = lastStart
    ? (lastStart.startedAt ?? lastStart.at)
    : isSummed
      ? summary.runningAt
      : undefined;
  const wait = steps.find(({ name }) => name === 'become-ready');
  yield wait && differs('when it ran', wait.from, running);
  const isCreated = !isStatic && (evidence.has('specs') || isSummed);
  const arrival = evidence.has('pods')
    ? belief.addition?.at
    : evidence.facts.find(({ type }) => type === 'volume.requested')?.at;
  const from = isCreated ? pod.createdAt : arrival;
  const to =
    running &&
    Math.max(
      running,
      readyAt(reading, running, arrival !== undefined) ?? 0,
      (isSummed && summary.publishedAt) || 0,
    );
  yield differs(
    'its start',
    found?.whole ? [found.whole.from, found.whole.to] : null,
    from && to ? [from, to] : null,
  );
  yield differs(
    'publishing being timed',
    steps.some(({ name }) => name === 'publish-status'),
    isSummed,
  );
}
