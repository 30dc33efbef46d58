// A node may stop a container only for cause, and kill it only once its grace period is over.
import { formatDuration, MINUTE, SECOND, type Micros } from '../../events/index.js';
import {
  graceSecondsOf,
  isCriticalPod,
  isAlive,
  type Run,
  type WorldPod,
} from '../world/records.js';
import { SHUTDOWN_SECONDS, stopsLast } from '../world/shutdown.js';
import type { World } from '../world/world.js';
import { invariant, type Invariant } from './invariant.js';
import { mayRestartToResize } from './resizing.js';

/** Something that entitles the node to stop a container. */
interface Cause {
  readonly what: string;
  readonly since: Micros;
  readonly graceSeconds: number;
}

/** The node passes the rest of a grace period on in whole seconds. */
const ROUNDING = SECOND;
/** A fault can make a node doubt a sandbox, but not one after another. */
const SOUND_SANDBOXES_MAX = 10;
/** A node may act on a shortage that it saw this long before the pod came. */
const SHORTAGE_LINGERS = MINUTE;

const SHUTDOWN = 'the node’s shutdown';

function isEvictable({ pod }: Run, { contact, settings }: World): boolean {
  if (isCriticalPod(pod) && (pod.kind === 'static' || !settings.evictsCriticalPods)) return false;
  const fillsDisk = [...pod.lastRuns.values()].some(({ behaviour }) => behaviour.diskBytes > 0);
  return fillsDisk || contact.shortageReportedAt >= pod.createdAt - SHORTAGE_LINGERS;
}

function hasFailedCheck(run: Run, { contact }: World): boolean {
  // A crash may have swallowed the news that the hook had passed.
  const isHookInDoubt =
    !!run.spec.lifecycle?.postStart && contact.nodeStartedAt > run.pod.createdAt;
  return run.unpassedChecks > 0 || isHookInDoubt;
}

function causesToStop(run: Run, world: World): Cause[] {
  const { pod, spec } = run;
  const graceSeconds = graceSecondsOf(pod.spec);
  const startedAt = run.startedAt ?? pod.createdAt;
  const causes: Cause[] = [];
  const add = (what: string, since: Micros, seconds = graceSeconds) => {
    if (since <= world.clock.now) causes.push({ what, since, graceSeconds: seconds });
  };

  const deletion = pod.object?.deletion;
  if (deletion) add('its deletion', deletion.requestedAt, deletion.graceSeconds);
  // The node has no spec for a stray pod, and gives it a second, as a kubelet does.
  const removalGrace = pod.kind === 'stray' ? 1 : graceSeconds;
  if (pod.removedAt !== null) add('its removal', pod.removedAt, removalGrace);
  // A kubelet too counts this from the start time in the pod's status, by the wall clock.
  const deadline = pod.createdAt + (pod.spec.activeDeadlineSeconds ?? Infinity) * SECOND;
  add('its deadline', Math.max(pod.createdAt, deadline - world.contact.clockGain));
  if (run.sandbox.state !== 'ready') add('the loss of its sandbox', startedAt);
  // The node may have set about it before the image was changed back.
  if (pod.replacedImages.some(({ name, image }) => name === spec.name && image === run.image))
    add('a new image', pod.createdAt);
  const period = SHUTDOWN_SECONDS[stopsLast(pod) ? 'critical' : 'regular'];
  add(SHUTDOWN, world.contact.shutdownAt, Math.min(graceSeconds, period));
  if (mayRestartToResize(run)) add('a resize', pod.createdAt);
  // Without its tape a node admits each pod anew, and takes one that has gone for an orphan.
  if (pod.createdAt <= world.contact.tapeLostAt) add('the loss of the tape', startedAt, 1);
  if (isEvictable(run, world)) add('an eviction', startedAt, 0);
  if (!isCriticalPod(pod)) add('a preemption', world.contact.preemptionPossibleAt);
  if (hasFailedCheck(run, world)) {
    const own = [spec.livenessProbe, spec.startupProbe].map(
      (probe) => probe?.terminationGracePeriodSeconds ?? graceSeconds,
    );
    add('a failed probe or hook', startedAt, Math.min(graceSeconds, ...own));
  }
  if (run.role === 'sidecar' || run.role === 'ephemeral') {
    const mayComplete = (pod.spec.restartPolicy ?? 'Always') !== 'Always';
    const hasWorkEnded = [...pod.lastRuns.values()].some(({ exit }) => exit !== null);
    if (mayComplete && hasWorkEnded) add('the end of its pod', pod.createdAt);
  }
  return causes;
}

/** A node that starts cannot tell a clock that was set forward from time that it spent down. */
const graceEnd = (since: Micros, graceSeconds: number, { contact }: World): Micros =>
  since + graceSeconds * SECOND - (since <= contact.nodeStartedAt ? contact.clockGain : 0);

const nameOf = ({ spec, pod }: Run) => `container ${spec.name} of ${pod.fullName}`;

function checkCause(run: Run, world: World): string | undefined {
  if (causesToStop(run, world).length > 0) return;
  return `${nameOf(run)} was stopped, though nothing called for that`;
}

function checkGrace(run: Run, world: World): string | undefined {
  const { now } = world.clock;
  const causes = causesToStop(run, world);
  const isOver = ({ since, graceSeconds }: Cause) =>
    now + ROUNDING >= graceEnd(since, graceSeconds, world);
  const [cause] = causes;
  if (!cause || causes.some(isOver)) return;
  const when = `${formatDuration(now - cause.since)} after ${cause.what}`;
  return `${nameOf(run)} was killed ${when}, with a grace period of ${cause.graceSeconds}s`;
}

/** Only a deletion is judged: it is the one cause whose grace period the world can time. */
function checkSidecarOrder(run: Run, world: World): string | undefined {
  const { pod, role, sandbox, spec } = run;
  const deletion = pod.object?.deletion;
  const hasOwnCause = sandbox.state !== 'ready' || spec.livenessProbe || spec.startupProbe;
  if (role !== 'sidecar' || !deletion || hasOwnCause) return;
  const app = pod.runs.find((other) => other.role === 'app' && isAlive(other));
  const graceEndsAt = graceEnd(deletion.requestedAt, deletion.graceSeconds, world);
  if (!app || world.clock.now + ROUNDING >= graceEndsAt) return;
  return `${nameOf(run)} was told to stop while ${app.spec.name} still ran, with grace to spare`;
}

function checkShutdownOrder(run: Run, world: World): string | undefined {
  const { clock, contact, pods } = world;
  const turnComesAt = graceEnd(contact.shutdownAt, SHUTDOWN_SECONDS.regular, world);
  if (!stopsLast(run.pod) || clock.now < contact.shutdownAt || clock.now >= turnComesAt) return;
  if (causesToStop(run, world).some(({ what }) => what !== SHUTDOWN)) return;
  const isOrdinary = (pod: WorldPod) =>
    !stopsLast(pod) && pod.kind !== 'stray' && !pod.areInvariantsWaived;
  const other = [...pods.values()].filter(isOrdinary).find((pod) => pod.runs.some(isAlive));
  return other && `${nameOf(run)} was stopped for the shutdown while ${other.fullName} still ran`;
}

export const STOPPING_INVARIANTS: readonly Invariant[] = [
  invariant('critical-pods-stop-last', {
    'container-signalled': ({ run }, world) => checkShutdownOrder(run, world),
  }),
  invariant('stopped-only-for-cause', {
    'sandbox-started': ({ pod }) =>
      pod.soundSandboxesStopped > SOUND_SANDBOXES_MAX
        ? `the sandbox of ${pod.fullName} keeps being replaced, though nothing is wrong with it`
        : undefined,
    'container-signalled': ({ run }, world) => checkCause(run, world),
    'container-exited': ({ run }, world) =>
      run.exit?.cause === 'killed' ? checkCause(run, world) : undefined,
  }),
  invariant('grace-is-honoured', {
    'container-exited': ({ run }, world) =>
      run.exit?.cause === 'killed' ? checkGrace(run, world) : undefined,
  }),
  invariant('sidecars-stop-last', {
    'container-signalled': ({ run }, world) =>
      causesToStop(run, world).length === 1 ? checkSidecarOrder(run, world) : undefined,
  }),
];
