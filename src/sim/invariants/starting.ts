// What must be true of a pod and its neighbours when something of it starts.
import { formatDuration, SECOND } from '../../events/index.js';
import { isAlive, isFinalPhase, type Run } from '../world/records.js';
import { referencesOfPod } from '../world/references.js';
import type { World } from '../world/world.js';
import { invariant, type Invariant } from './invariant.js';
import { restartAfter } from './restarts.js';

const BACK_OFF_FIRST = 10 * SECOND;
const BACK_OFF_RESET = 600 * SECOND;
/** A node lets grace periods run out before it follows a clock that was set forward. */
const CATCH_UP = 600 * SECOND;

const nameOf = ({ spec, pod }: Run) => `container ${spec.name} of ${pod.fullName}`;

/** Sidecars and app containers restart on their own, so only their first run is judged. */
function unfinishedInit(run: Run, previous: Run | undefined): string | undefined {
  const { pod, spec, role, sandbox } = run;
  if (role === 'ephemeral' || previous?.sandbox === sandbox) return undefined;
  for (const { name, restartPolicy } of pod.spec.initContainers ?? []) {
    if (name === spec.name) break;
    const last = pod.lastRuns.get(name);
    const isDone = restartPolicy === 'Always' || last?.exit?.code === 0;
    if (last?.sandbox !== sandbox || !isDone) return name;
  }
  return undefined;
}

function forbidsRestart({ pod, role, image, sandbox }: Run, previous: Run): boolean {
  const redoesInit = role === 'init' && previous.sandbox !== sandbox;
  if (previous.image !== image || (redoesInit && pod.spec.restartPolicy !== 'Never')) return false;
  return restartAfter(previous) === 'forbidden';
}

/** The first restart is immediate. A program that then fails again by itself must wait. */
function isRestartedTooSoon(run: Run, previous: Run, { clock, contact }: World): boolean {
  const { exit, startedAt, followsFailure } = previous;
  if (exit?.cause !== 'finished' || !followsFailure || previous.isEndUntold) return false;
  if (previous.image !== run.image || previous.sandbox !== run.sandbox) return false;
  // Only the tape says that a run was a restart. A kubelet forgets that at every start.
  if (previous.createdAt <= contact.tapeLostAt) return false;
  // A new size starts the back-off afresh too.
  if (run.pod.earlierSizes.length > 0) return false;
  // As with a kubelet, back-off counts by the wall clock, so a step forward ends the present one.
  if ((startedAt ?? exit.at) < contact.clockSetForwardAt + CATCH_UP) return false;
  const ranFor = exit.at - (startedAt ?? exit.at);
  return ranFor < BACK_OFF_RESET / 2 && clock.now - exit.at < BACK_OFF_FIRST;
}

export const STARTING_INVARIANTS: readonly Invariant[] = [
  invariant('one-run-at-a-time', {
    'container-started': ({ run, previous }) =>
      previous && isAlive(previous) ? `${nameOf(run)} is running twice` : undefined,
  }),
  invariant('init-containers-go-first', {
    'container-started': ({ run, previous }) => {
      const init = unfinishedInit(run, previous);
      return init && `${nameOf(run)} started before init container ${init} had had its turn`;
    },
  }),
  invariant('restart-policy-is-honoured', {
    'container-started': ({ pod, run, previous }) => {
      if (isFinalPhase(pod.object?.status?.phase)) {
        return `${nameOf(run)} started after its pod was reported to have ended`;
      }
      if (!previous || !forbidsRestart(run, previous)) return;
      return `${nameOf(run)} was restarted after exit code ${previous.exit?.code}`;
    },
  }),
  invariant('restarts-back-off', {
    'container-started': ({ run, previous }, world) => {
      if (!previous?.exit || !isRestartedTooSoon(run, previous, world)) return;
      const waited = formatDuration(world.clock.now - previous.exit.at);
      return `${nameOf(run)} was restarted again after only ${waited}`;
    },
  }),
  invariant('runs-in-its-cgroup', {
    'container-started': ({ pod, run }) =>
      pod.hasCgroup ? undefined : `${nameOf(run)} started without its pod's cgroup`,
  }),
  invariant('static-pods-need-no-api', {
    'sandbox-started': ({ pod }) => {
      const [first] = pod.kind === 'static' ? referencesOfPod(pod.spec) : [];
      return first && `static pod ${pod.fullName} is being run with ${first.kind} ${first.name}`;
    },
  }),
  invariant('static-pods-take-turns', {
    'container-started': ({ pod }, { contact }) => {
      if (pod.kind !== 'static') return;
      for (let earlier = pod.predecessor; earlier; earlier = earlier.predecessor) {
        // Without a tape it is an orphan, known as such only once the API, which may be this pod, is up.
        if (earlier.areInvariantsWaived || earlier.createdAt <= contact.tapeLostAt) continue;
        if (earlier.runs.some(isAlive)) return `two versions of ${pod.fullName} are running`;
      }
      return undefined;
    },
  }),
];
