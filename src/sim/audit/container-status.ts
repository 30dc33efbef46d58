// What a container's status must say.
import { SECOND, type ContainerSpec, type Micros } from '../../events/index.js';
import type { ContainerStatus, Termination } from '../../projections/status/shape.js';
import { simulatedImageRef } from '../world/images.js';
import { reportExit } from '../world/listing.js';
import { isAlive, type Run } from '../world/records.js';
import { differs, type PodUnderAudit, type Problems } from './audit.js';
import {
  containersInTurn,
  isPastPostStart,
  isStartedUp,
  isToRestart,
  obstacleTo,
} from './containers.js';
import { refusalOf, type CallRecord } from './diary.js';

const REASONS: Readonly<Record<string, string>> = {
  'pull-image': 'ErrImagePull',
  'create-container': 'CreateContainerError',
  'start-container': 'RunContainerError',
};
const PULL_ERROR_SHOWN = 2 * SECOND;

/** The API keeps whole seconds, and the node may stamp a thing as it hears of it. */
export const isSecondOf = (text: string | undefined, at: Micros): boolean =>
  Math.abs(Date.parse(text ?? '') * 1000 + SECOND / 2 - at) <= SECOND;

function* ofEnd(shown: Termination | undefined, run: Run | undefined, { world }: PodUnderAudit) {
  const exit = run?.exit ? reportExit(run.exit, world.clock) : undefined;
  yield differs('the run that ended', shown?.containerID, exit && `containerd://${run?.id}`);
  yield differs('its end', [shown?.exitCode, shown?.reason], [exit?.exitCode, exit?.reason]);
  yield differs('the message of its end', shown?.message, undefined);
  if (!run?.exit) return;
  yield !isSecondOf(shown?.startedAt, run.startedAt ?? 0) && 'its start has the wrong time';
  yield !isSecondOf(shown?.finishedAt, run.exit.at) && 'its end has the wrong time';
}

function* ofObstacle({ state: { waiting } }: ContainerStatus, call: CallRecord, now: Micros) {
  const { error = '', reason = REASONS[call.request.kind] } = refusalOf(call) ?? {};
  const overdue = now - (call.endedAt ?? now) - PULL_ERROR_SHOWN;
  if (reason === 'ErrImagePull' && Math.abs(overdue) < SECOND / 10) return;
  const isBackingOff = reason === 'ErrImagePull' && overdue > 0;
  yield differs('its reason to wait', waiting?.reason, isBackingOff ? 'ImagePullBackOff' : reason);
  yield !waiting?.message?.includes(error) && `it does not quote "${error}"`;
}

/** A pod that has ended says so of each container whose turn had come. */
export function hadItsTurn(
  { name }: ContainerSpec,
  { pod, diary }: PodUnderAudit,
): boolean | undefined {
  const { initContainers = [] } = pod.spec;
  const last = initContainers.at(-1);
  if (!last || name === initContainers[0]?.name) return true;
  const run = diary.runsOf(last.name).at(-1);
  if (!run?.startedAt) return false;
  if (run.role === 'sidecar') return last.startupProbe ? undefined : true;
  return !diary.isStopping(run) && run.exit?.code === 0;
}

function* ofState(spec: ContainerSpec, status: ContainerStatus, audited: PodUnderAudit): Problems {
  const { pod, diary, belief, now } = audited;
  const { running, waiting, terminated } = status.state;
  const [run, earlier] = diary.runsOf(spec.name).reverse();
  const obstacle = belief.stop ? undefined : obstacleTo(spec.name, diary);
  const notYet = pod.spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating';

  if (run?.exit) {
    const isRestarting = isToRestart(run, audited);
    yield* ofEnd(terminated ?? status.lastState.terminated, run, audited);
    if (terminated) yield* ofEnd(status.lastState.terminated, earlier, audited);
    if (isRestarting === false && run.role !== 'init') yield !terminated && 'it has ended for good';
    if (isRestarting && obstacle) yield* ofObstacle(status, obstacle, now);
    else if (isRestarting && waiting?.reason !== 'CrashLoopBackOff') {
      const isInTurn = run.sandbox.state === 'ready' && containersInTurn(audited).includes(spec);
      yield isInTurn && 'it is backing off';
    } else if (isRestarting) yield !waiting?.message?.match(/^back-off \d+s /) && 'it has no delay';
    return;
  }
  yield* ofEnd(status.lastState.terminated, earlier, audited);
  if (run && isAlive(run)) {
    const isHeld = !isPastPostStart(run, diary) && !diary.isStopping(run);
    if (isHeld && (belief.stop || belief.reportedStatus?.phase === 'Running')) return;
    if (isHeld) yield differs('its reason to wait', waiting?.reason, notYet);
    else yield !isSecondOf(running?.startedAt, run.startedAt ?? 0) && 'it runs, since another time';
  } else if (belief.finish) {
    const isLost = terminated?.reason === 'ContainerStatusUnknown';
    yield differs('being given up for lost', isLost, hadItsTurn(spec, audited) ?? isLost);
  } else if (obstacle?.request.kind === 'start-container' && earlier) {
    const isPlain =
      waiting?.reason === 'CrashLoopBackOff' || waiting?.reason === 'RunContainerError';
    yield !isPlain && 'it does not say that its start failed';
  } else if (obstacle) yield* ofObstacle(status, obstacle, now);
  else if (!belief.stop && !run && diary.failing('create-container', spec.name).length === 0) {
    yield differs('its reason to wait', waiting?.reason, notYet);
  }
}

function expectedReadiness(run: Run | undefined, { diary }: PodUnderAudit): boolean | undefined {
  if (!run || run.role === 'ephemeral') return false;
  if (run.role === 'init') return run.exit?.code === 0;
  if (!isStartedUp(run, diary)) return false;
  if (!run.spec.readinessProbe) return true;
  return diary.resultsOf(run, 'readiness')?.firstPassAt ? diary.verdictOf(run, 'readiness') : false;
}

export function* auditContainer(
  spec: ContainerSpec,
  status: ContainerStatus,
  audited: PodUnderAudit,
): Problems {
  const runs = audited.diary.runsOf(spec.name);
  const run = runs.at(-1);
  yield differs('its id', status.containerID, run && `containerd://${run.id}`);
  yield differs('its restart count', status.restartCount, Math.max(0, runs.length - 1));
  yield differs('its image', status.image, run?.image ?? spec.image);
  yield differs('its image id', status.imageID, run ? simulatedImageRef(run.image) : '');
  yield differs('its resources', status.resources, run && (spec.resources ?? {}));
  yield differs('its allocation', status.allocatedResources, run && spec.resources?.requests);
  // A startup probe that passes just after the order to stop counts for nothing.
  const isCutShort =
    spec.startupProbe &&
    audited.belief.containers.some((each) => each.id === run?.id && each.stopRequest);
  if (!isCutShort) {
    yield differs('started', status.started, isStartedUp(run, audited.diary));
    yield differs('ready', status.ready, expectedReadiness(run, audited) ?? status.ready);
  }
  yield* ofState(spec, status, audited);
}
