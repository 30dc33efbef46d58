// The time of each step from a pod's creation until it first ran and was ready.
import { MINUTE, SECOND, type EventOf, type Micros } from '../../events/index.js';
import { isStatic, type Pod } from '../../machines/index.js';
import { firstRunsOf, type FirstRun } from './first-runs.js';
import { isFirstReadiness } from './readiness.js';
import { pullOf, pullsWithin } from './pulls.js';
import {
  between,
  earliestInstant,
  isBy,
  lastOfAll,
  latestInstant,
  milestonesOf,
} from './timing.js';
import {
  timed,
  observedInstantOf,
  timingOf,
  type Instant,
  type TimedStep,
  type Timing,
} from './timing.js';

type StatedTimes = NonNullable<EventOf<'pod.status-reported'>['startUp']>;

/** What a dump's conditions and the kubelet's summary say, the latter on the clock of its line. */
function statedTimes(pod: Pod): StatedTimes {
  const stated = milestonesOf(pod, 'pod.status-reported').flatMap(({ at, startUp = {} }) => {
    const shift = at - (startUp.publishedAt ?? at);
    // Less than this is only the time that the line took to be written.
    const skew = Math.abs(shift) < MINUTE ? 0 : shift;
    return Object.entries(startUp).flatMap(([key, time]): [string, Micros][] =>
      time === undefined ? [] : [[key, time + skew]],
    );
  });
  return Object.fromEntries(stated);
}

function sandboxSteps(pod: Pod, arrival: Instant, firstStart: Instant): TimedStep[] {
  const inTime = (at: Instant): Instant => (isBy(at, firstStart) ? at : undefined);
  const started = inTime(observedInstantOf(pod.sandboxes.find(({ start }) => start)?.start));
  const requested = earliestInstant([
    inTime(observedInstantOf(milestonesOf(pod, 'sandbox.requested')[0])),
    inTime(observedInstantOf(pod.sandboxes[0]?.createFailures?.first)),
  ]);
  const deferral = pod.errors['pod.start-deferred']?.first;
  const deferredAt =
    deferral?.until === 'network' ? inTime(observedInstantOf(deferral)) : undefined;
  const mounts = pod.volumes.map(({ mount }) => inTime(observedInstantOf(mount)));
  // The kubelet asks for the sandbox as soon as the volumes are there, if nothing else holds it.
  const isOnlyWait = pod.volumes.length > 0 && deferredAt === undefined;
  const mounted = lastOfAll(mounts) ?? (isOnlyWait ? requested : undefined);
  const wanted = earliestInstant(
    pod.volumes.map(({ mountFailures }) => observedInstantOf(mountFailures?.first)),
  );
  const lastVolume =
    pod.volumes.find((_, index) => mounted !== undefined && mounts[index] === mounted) ??
    pod.volumes.find(({ mountFailures }) => mountFailures);
  const mountsBegan = arrival ?? earliestInstant([inTime(observedInstantOf(pod.binding)), wanted]);
  return [
    ...timed('mount-volumes', mountsBegan, mounted, lastVolume?.name),
    ...timed('await-network', deferredAt, requested),
    ...timed('create-sandbox', requested, started),
  ];
}

function runSteps(pod: Pod, { run, startedAt, isInit, doneAt }: FirstRun): TimedStep[] {
  const own = pod.milestones.filter((event) => 'name' in event && event.name === run.name);
  const timeOfOwn = (type: string): Instant =>
    observedInstantOf(own.find((event) => event.type === type));
  const began = earliestInstant([
    timeOfOwn('container.created') ?? timeOfOwn('container.pulled'),
    observedInstantOf(run.launchFailures?.first),
  ]);
  return [
    ...timed('start-container', began, startedAt, run.name),
    ...(isInit ? timed('run-init-container', startedAt, doneAt, run.name) : []),
  ];
}

function readyAt(pod: Pod, running: Instant, isWatched: boolean, stated: StatedTimes): Instant {
  if (running === undefined) return undefined;
  // A kubelet that starts again reports every pod ready anew.
  const passes = isWatched
    ? milestonesOf(pod, 'container.probe-settled').map(observedInstantOf)
    : [];
  if (passes.length > 0) return latestInstant(passes);
  return isFirstReadiness(pod, running, stated.readyAt) ? stated.readyAt : undefined;
}

/** When every container had started. */
function runningAt(pod: Pod, runs: readonly FirstRun[]): Instant {
  const regular = runs.filter(({ isInit }) => !isInit);
  const awaited = pod.spec?.containers.length ?? 1;
  const isWaiting =
    !pod.spec &&
    pod.containers.some(
      ({ name, start }) => !start && name !== null && !runs.some(({ run }) => run.name === name),
    );
  const isSidecar = ({ run }: FirstRun) =>
    pod.spec?.initContainers?.some(({ name }) => name === run.name);
  if (regular.filter((each) => !isSidecar(each)).length < awaited || isWaiting) return undefined;
  return lastOfAll(regular.map(({ startedAt }) => startedAt));
}

export function startUpTiming(pod: Pod): Timing | undefined {
  if (pod.mirrorOf !== null) return undefined;
  const stated = statedTimes(pod);
  const seen = firstRunsOf(pod);
  // Evidence that begins in mid-life shows a restart, which may be days after the creation.
  const isRestart = [pod.sandboxes[0], ...seen.map(({ run }) => run)].some(
    (part) =>
      (part?.attempt ?? 0) > 0 && !(part && 'createFailures' in part && part.createFailures),
  );
  const runs = isRestart ? [] : seen;
  const firstStart = earliestInstant([...seen.map(({ run }) => run.start?.at), stated.runningAt]);
  const inTime = (at: Instant): Instant => (isBy(at, firstStart) ? at : undefined);

  const firstWords = [...milestonesOf(pod, 'pod.added'), ...milestonesOf(pod, 'volume.requested')];
  const arrival = isRestart
    ? undefined
    : inTime(earliestInstant(firstWords.map(observedInstantOf)));
  const bound = inTime(observedInstantOf(pod.binding) ?? stated.scheduledAt);
  // A static pod has no creation in the API: the times that the kubelet gives are its mirror's.
  const isOwn = !isStatic(pod) && isBy(stated.createdAt, arrival ?? firstStart);
  const created = isStatic(pod)
    ? undefined
    : inTime(pod.createdAt ?? (isOwn ? stated.createdAt : undefined));

  const ofRuns = runs.flatMap((run) => runSteps(pod, run));
  const pulls = (isRestart ? [] : milestonesOf(pod, 'container.pulled')).flatMap((pulled) =>
    pullOf(pod, pulled, runs.find(({ run }) => run.name === pulled.name)?.run.start?.at),
  );
  const summed = isOwn ? stated.runningAt : undefined;
  const seenRunning = runningAt(pod, runs);
  // Without a spec, the runs that were seen may be only the first of several.
  const isCutShort = !pod.spec && summed !== undefined && summed - (seenRunning ?? 0) > 3 * SECOND;
  const running = isCutShort ? summed : (seenRunning ?? summed);
  const ready = readyAt(pod, running, arrival !== undefined, stated);
  const published = isOwn ? stated.publishedAt : undefined;
  const steps = [
    ...timed('schedule', created, bound ?? arrival),
    ...(isRestart ? [] : sandboxSteps(pod, arrival, firstStart)),
    ...(pulls.length > 0 ? pulls : pullsWithin(stated.pullsBeganAt, stated.pullsEndedAt, ofRuns)),
    ...ofRuns,
    ...timed('become-ready', running, ready),
    ...timed('publish-status', summed, published),
  ];
  const end = latestInstant([running, ready, published]);
  return timingOf(pod, 'start-up', between(created ?? bound ?? arrival, end), steps);
}
