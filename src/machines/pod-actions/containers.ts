// Routes container facts to the run that they are about.
import { SECOND } from '../../events/index.js';
import { containerLifecycle, type ContainerFact } from '../container.js';
import { isRunning } from '../held-resources.js';
import { partWithId, recent } from '../recent-parts.js';
import type { Container, PodDraft } from '../state.js';
import { impliedBy, type Mutable } from '../lifecycle.js';
import type { MachineDriver, Outcome } from './driver.js';
import {
  noteContainerRan,
  noteEarlierRunEnded,
  noteLateStart,
  noteRunReplaced,
  noteVolumesInUse,
} from './implications.js';

const ABOUT_NEXT_RUN: ReadonlySet<ContainerFact['type']> = new Set([
  'container.pull-started',
  'container.pulled',
  'container.pull-failed',
  'container.create-failed',
  'container.backed-off',
] as const);

const isNextRun = (run: Container): boolean => run.id === null && run.position.state === 'pending';

/** A run that was known by name alone, and that this fact gives an id. */
function runAwaitingId(pod: PodDraft, event: ContainerFact): Mutable<Container> | undefined {
  const isLaunch =
    event.type === 'container.created' ||
    event.type === 'container.started' ||
    event.type === 'container.start-failed';
  const awaiting = recent(pod.containers).filter(
    (run) => (run.id === null && isRunning(run)) || (isLaunch && isNextRun(run)),
  );
  // A probe's verdict names no container, but the kill that follows it does.
  const isCondemned = ({ name, position }: Container): boolean =>
    name === null && position.substate === 'unhealthy' && event.type === 'container.stop-requested';
  if (event.name !== undefined) {
    return awaiting.findLast((run) => run.name === event.name) ?? awaiting.find(isCondemned);
  }
  // PLEG names no container. If only one is awaited, that is the one.
  return awaiting.length === 1 ? awaiting[0] : undefined;
}

const EVENT_TIME_ERROR = 3 * SECOND;

/** An Event's rounded time may fall after the restart that followed what it tells of. */
function isLateNewsOfKill(event: ContainerFact, { stopRequest }: Container): boolean {
  const isOfKill =
    event.type === 'container.stop-requested' || ('probe' in event && event.probe !== 'readiness');
  if (!isOfKill || !event.origin?.coarse || !stopRequest) return false;
  return event.at - stopRequest.at < EVENT_TIME_ERROR;
}

/** It may likewise fall after the creation that followed a pull within the same second. */
const isLateNewsOfPull = (event: ContainerFact, { entered }: Container): boolean =>
  event.type === 'container.pulled' &&
  event.origin?.coarse === true &&
  event.at - entered.at < EVENT_TIME_ERROR;

function findRun(pod: PodDraft, event: ContainerFact): Mutable<Container> | undefined {
  const named = (run: Container): boolean =>
    event.name === undefined || run.name === null || run.name === event.name;

  if (event.id !== undefined && !ABOUT_NEXT_RUN.has(event.type)) {
    return partWithId(pod.containers, event.id) ?? runAwaitingId(pod, event);
  }
  if (ABOUT_NEXT_RUN.has(event.type)) {
    const runs = recent(pod.containers).filter(named);
    return runs.findLast(isNextRun) ?? runs.findLast((run) => isLateNewsOfPull(event, run));
  }
  if (event.type === 'container.probe-settled' && event.name === undefined) {
    // The kubelet's verdict names no container: it is for the one whose probe had been failing.
    const probed = recent(pod.containers).findLast((run) => run.probes[event.probe]?.failures);
    if (probed && isRunning(probed)) return probed;
  }
  // A description gives no id for the previous run, which may end in the second of its restart.
  const attempt = event.type === 'container.exited' ? event.attempt : undefined;
  const running = recent(pod.containers).filter(isRunning);
  return (
    recent(pod.containers).findLast((run) => named(run) && run.attempt === attempt) ??
    recent(pod.containers).findLast((run) => named(run) && isLateNewsOfKill(event, run)) ??
    running.findLast((run) => run.name === event.name) ??
    running.findLast(named) ??
    latestRunWithoutId(pod, event, named)
  );
}

/** With no id and nothing running, a launch begins a new run; anything else is late news. */
function latestRunWithoutId(
  pod: PodDraft,
  event: ContainerFact,
  named: (run: Container) => boolean,
): Mutable<Container> | undefined {
  if (event.type === 'container.created' || event.type === 'container.started') {
    return recent(pod.containers).findLast((run) => run.position.state === 'pending' && named(run));
  }
  return recent(pod.containers).findLast((run) => !isNextRun(run) && named(run));
}

function addRun(pod: PodDraft, event: ContainerFact): Mutable<Container> {
  const run: Container = {
    position: containerLifecycle.table.initial,
    entered: event,
    ...containerLifecycle.initialContext(),
    id: null,
    name: event.name ?? null,
    attempt: null,
    image: null,
    imageRef: null,
    sandboxId: null,
  };
  pod.containers.push(run);
  return run;
}

export function applyContainerFact(
  driver: MachineDriver,
  pod: PodDraft,
  event: ContainerFact,
): Outcome {
  if (event.type === 'container.started' || event.type === 'container.backed-off') {
    noteEarlierRunEnded(driver, pod, event);
  }
  const found = findRun(pod, event);
  if (!found && event.type === 'container.seen') return 'redundant';
  const run = found ?? addRun(pod, event);
  if (event.type === 'container.started') noteLateStart(driver, pod, run, event);
  if (!ABOUT_NEXT_RUN.has(event.type)) run.id ??= event.id ?? null;
  run.name ??= event.name ?? null;
  if ('attempt' in event) run.attempt ??= event.attempt ?? null;
  if ('image' in event) run.image = event.image ?? run.image;
  if ('imageRef' in event) run.imageRef = event.imageRef ?? run.imageRef;
  if ('sandboxId' in event) run.sandboxId ??= event.sandboxId ?? null;
  if (!found) driver.announce('container', run);

  const hadStarted = run.start !== null;
  const outcome = driver.send(containerLifecycle, run, event);
  if (!hadStarted && run.start) {
    // Late news of a start says nothing of a stopping pod's volumes now.
    if (!(run.start.inferred && pod.stop)) noteVolumesInUse(driver, pod, run.start);
    noteContainerRan(pod, run.name, run.start);
    noteRunReplaced(driver, pod, run);
  }
  // Only what has run is backed off.
  if (event.type === 'container.backed-off') {
    noteContainerRan(pod, run.name, { type: event.type, ...impliedBy(event) });
  }
  return outcome;
}
