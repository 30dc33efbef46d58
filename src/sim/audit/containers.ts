// Where each of a pod's containers stands, judged from the world and its diary.
import { SECOND, type ContainerSpec, type Micros } from '../../events/index.js';
import { restartAfter } from '../invariants/restarts.js';
import { isAlive, roleOf, type Run } from '../world/records.js';
import type { PodUnderAudit } from './audit.js';
import { wasServed, partName, refusalOf, type CallRecord, type Diary } from './diary.js';

export const MOUNT_CALLS = [
  'resolve-volume',
  'await-attachment',
  'stage-volume',
  'mount-volume',
] as const;

export const LAUNCH_CALLS = ['pull-image', 'create-container', 'start-container'];

const STABLE = 600 * SECOND;

export const isPastPostStart = (run: Run, diary: Diary): boolean =>
  !run.spec.lifecycle?.postStart || diary.hooksOf(run, 'postStart').some(wasServed);

export const isStartedUp = (run: Run | undefined, diary: Diary): boolean =>
  run !== undefined &&
  isAlive(run) &&
  isPastPostStart(run, diary) &&
  (!run.spec.startupProbe || diary.resultsOf(run, 'startup')?.passed === true);

/** The refused call that keeps a container from its next start. */
export function obstacleTo(name: string, diary: Diary): CallRecord | undefined {
  const last = diary.calls.findLast(
    ({ request }) => LAUNCH_CALLS.includes(request.kind) && partName(request) === name,
  );
  return refusalOf(last) && last;
}

/** Undefined where it depends on a race, or on a new image or sandbox. */
export function isToRestart(run: Run, { belief, pod, diary }: PodUnderAudit): boolean | undefined {
  if (belief.stop) return false;
  const isChanged =
    run.sandbox.state !== 'ready' ||
    ![...pod.spec.containers, ...(pod.spec.initContainers ?? [])].some(
      ({ name, image }) => name === run.spec.name && image === run.image,
    );
  const expectation = restartAfter(run);
  if (expectation === 'required') return true;
  if (isChanged) return undefined;
  if (expectation === 'forbidden') return false;
  // The node starts again what it stopped for a probe, but not what it stopped for a hook.
  if (run.exit?.cause !== 'terminated' || diary.wasEdited) return undefined;
  return !diary.hooksOf(run, 'postStart').some(refusalOf);
}

/** The first restart is immediate. The next waits 10 s, and each after it twice as long. */
export function backOffEnd({ name, image }: ContainerSpec, diary: Diary): Micros | undefined {
  const runs = diary.runsOf(name);
  const last = runs.at(-1);
  const endedAt = last?.exit?.at ?? diary.failing('start-container', last?.id)[0]?.endedAt;
  if (!last || !endedAt) return undefined;
  // A new image, or a run of ten minutes, begins the count again.
  const isStable = ({ startedAt, exit }: Run) => (exit?.at ?? 0) - (startedAt ?? Infinity) > STABLE;
  const afresh = runs.findLastIndex((run) => run.image !== image || isStable(run));
  const restarts = runs.length - 1 - Math.max(0, afresh);
  if (restarts === 0) return endedAt;
  return endedAt + Math.min(300, 10 * 2 ** (restarts - 1)) * SECOND;
}

/** Those that nothing before them holds up, in a pod with a sandbox. */
export function containersInTurn({ pod, diary }: PodUnderAudit): ContainerSpec[] {
  const { initContainers = [], containers, ephemeralContainers = [] } = pod.spec;
  const inSandbox = ({ name }: ContainerSpec) =>
    diary.runsOf(name).findLast(({ sandbox }) => sandbox.state === 'ready');
  const inOrder = [...initContainers, ...containers];
  const furthest = inOrder.findLastIndex(inSandbox);
  const holdsUp = (spec: ContainerSpec, place: number): boolean => {
    const [run, role] = [inSandbox(spec), roleOf(pod.spec, spec.name)];
    if (role === 'init') return place >= furthest && run?.exit?.code !== 0;
    if (role === 'sidecar' && place >= furthest) return !isStartedUp(run, diary);
    return run !== undefined && diary.hooksOf(run, 'postStart').at(-1)?.endedAt === null;
  };
  const last = inOrder.findIndex(holdsUp);
  return [...inOrder.slice(0, last < 0 ? undefined : last + 1), ...ephemeralContainers];
}

export const volumesInUseBy = ({ pod: { spec } }: PodUnderAudit): string[] =>
  [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])]
    .flatMap(({ volumeMounts = [] }) => volumeMounts)
    .map(({ name }) => name);
