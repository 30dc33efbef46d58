// Why a container that does start does not stay up.
import { formatDuration, MINUTE, SECOND } from '../../events/index.js';
import type { Micros, ProbeKind, Stamp } from '../../events/index.js';
import { isRunning, joinStreaks, type Container, type Pod } from '../../machines/index.js';
import { hasLapsed, heardUntil, kubeletVerbosity, type Scene } from '../scene.js';
import { describeNode, describePod, podField, previousLogs } from './commands.js';
import { cite, citeStreak, compose, counted, lapsed, lasted } from './compose.js';
import { resolvedBy, withCause, type Resolution } from './compose.js';
import type { Finding } from './finding.js';
import { endedWithPod, startedAfter, uptime, type Runs } from './runs.js';

const STEADY_MIN = 20 * SECOND;

/** After this long a kubelet forgets a container's back-off. */
const STEADY_MAX = 10 * MINUTE;

/** A restart proves nothing until the new run has clearly outlived those that died. */
function steadySince(pod: Pod, runs: Runs, trouble: Micros, scene: Scene): Resolution | null {
  const latest = runs.all.at(-1);
  const start = latest?.context.start;
  if (!latest || !start || start.at < trouble) return null;
  if (latest.context.exit?.exitCode === 0 && latest.context.stopRequest === null) {
    // An init container is done when the next starts, and a job when its pod is.
    const others = pod.containers.filter((run) => !runs.all.includes(run));
    const isDone = pod.context.stop !== null || startedAfter(others, start.at) !== null;
    return isDone ? resolvedBy(latest.context.exit, 'it completed') : null;
  }
  const longest = Math.max(0, ...runs.all.slice(-6, -1).map((run) => uptime(run, scene.now)));
  const needed = Math.min(Math.max(STEADY_MIN, 3 * longest), STEADY_MAX);
  const isSteady = isRunning(latest) && uptime(latest, scene.now) >= needed;
  return isSteady ? resolvedBy(start, 'it started, and has stayed up') : null;
}

const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)}Mi`;

function memoryLimit(pod: Pod, name: string | null): string | undefined {
  const specs = [...(pod.spec?.containers ?? []), ...(pod.spec?.initContainers ?? [])];
  return specs.find((spec) => spec.name === name)?.resources?.limits?.memory?.toString();
}

/** When a pod's own cgroup runs out, containerd reports the event for every container in it. */
function isBystander(run: Container, pod: Pod): boolean {
  const { oomKill, exit } = run.context;
  if (oomKill?.origin?.program !== 'containerd') return false;
  const diedOfIt = (death: Stamp | null): boolean =>
    death !== null && Math.abs(death.at - oomKill.at) < 3 * SECOND;
  const isVictim = ({ context }: Container): boolean =>
    context.oomKill !== null && diedOfIt(context.exit);
  return !diedOfIt(exit) && pod.containers.some(isVictim);
}

export function oomKilled(pod: Pod, runs: Runs, scene: Scene): Finding[] {
  const victims = runs.all.filter((run) => run.context.oomKill && !isBystander(run, pod));
  const kills = victims.flatMap(({ context }) => context.oomKill ?? []);
  const [first, last] = [kills[0], kills.at(-1)];
  if (!first || !last) return [];
  const kernel = kills.findLast((kill) => kill.type === 'container.oom-killed');
  const isNodeWide = kernel?.scope === 'node';
  const limit = memoryLimit(pod, runs.name) ?? (kernel?.limitBytes && mebibytes(kernel.limitBytes));
  const reason = isNodeWide
    ? 'the node ran out of memory'
    : `it reached its memory limit${limit ? ` of ${limit}` : ''}`;
  const victim = victims.at(-1);
  const hasSurvived = victim && isRunning(victim) && scene.now - last.at > STEADY_MAX;
  return [
    compose({
      code: 'oom-killed',
      pods: [pod],
      summary: `the kernel killed ${kernel?.process ? `${kernel.process} in ` : ''}${runs.label}: ${reason}`,
      explanation: isNodeWide
        ? 'Memory ran out before the kubelet could evict anything, so the kernel chose a victim.'
        : 'The container needs more memory than its limit allows, or it leaks.',
      evidence: [...cite(first, 'the first OOM kill'), ...cite(last, 'the OOM kill')],
      nextSteps: [
        previousLogs(pod, runs.name),
        isNodeWide ? describeNode(scene) : describePod(pod),
        "journalctl -k | grep -iE 'oom-kill|out of memory'",
      ],
      since: first.at,
      attempts: kills.length,
      resolution:
        steadySince(pod, runs, last.at, scene) ??
        endedWithPod(pod) ??
        (hasSurvived ? { at: last.at } : null),
    }),
  ];
}

const PROBE_EFFECTS: Readonly<Record<ProbeKind, string>> = {
  liveness: 'The kubelet kills a container that fails its liveness probe, then restarts it.',
  startup: 'The kubelet kills a container that does not pass its startup probe in time.',
  readiness: 'The container keeps running, but the pod is not Ready and gets no Service traffic.',
};

/** How long a probe must keep failing, with no restart, to be more than a slow start. */
const PERSISTENCE: Readonly<Record<ProbeKind, Micros>> = {
  liveness: 20 * SECOND,
  readiness: 20 * SECOND,
  startup: 5 * MINUTE,
};

function wasRestartedBy(probe: ProbeKind, run: Container, pod: Pod): boolean {
  const { failures = null, verdict = null } = run.context.probes[probe] ?? {};
  const end = run.context.stopRequest ?? run.context.exit;
  const stoppedAt = pod.context.stop?.at ?? Infinity;
  if (probe === 'readiness' || verdict?.passed) return false;
  // A startup verdict begins as "unhealthy" on sound containers too; a named one is a real kill.
  if (verdict && verdict.at < stoppedAt && (probe === 'liveness' || verdict.name)) return true;
  const isKilled = run.context.stopRequest !== null || verdict !== null;
  return (
    failures !== null &&
    isKilled &&
    end !== null &&
    end.at < stoppedAt &&
    end.at - failures.last.at < MINUTE
  );
}

function isStillFailing(probe: ProbeKind, run: Container, scene: Scene): boolean {
  const { failures, verdict } = run.context.probes[probe] ?? {};
  if (!failures || !isRunning(run) || failures.count < 3) return false;
  const hasPassedSince = verdict?.passed === true && verdict.at > failures.last.at;
  const period = lasted(failures) / (failures.count - 1);
  const silence =
    (heardUntil(scene, failures.last.origin?.program ?? 'kubelet') ?? 0) - failures.last.at;
  // Failures that are far apart had successes between them.
  const isUnbroken = period <= MINUTE && silence < Math.max(3 * period, 30 * SECOND);
  return lasted(failures) >= PERSISTENCE[probe] && !hasPassedSince && isUnbroken;
}

function probeFinding(probe: ProbeKind, pod: Pod, runs: Runs, scene: Scene): Finding[] {
  const restarted = runs.all.filter((run) => wasRestartedBy(probe, run, pod));
  const failing = pod.context.stop
    ? []
    : runs.all.filter((run) => isStillFailing(probe, run, scene));
  if (restarted.length === 0 && failing.length === 0) return [];
  const records = runs.all.flatMap(({ context }) => context.probes[probe] ?? []);
  const failures = joinStreaks(records.map((record) => record.failures));
  const verdicts = records.flatMap(({ verdict }) => (verdict?.passed === false ? verdict : []));
  const first = failures?.first ?? verdicts[0];
  const latest = Math.max(failures?.last.at ?? 0, verdicts.at(-1)?.at ?? 0);
  if (!first) return [];

  const restarts = restarted.length > 0 ? ` It did so ${counted(restarted.length, 'time')}.` : '';
  const recovery = failing.length > 0 ? null : steadySince(pod, runs, latest, scene);
  return [
    compose({
      code: 'probe-failed',
      pods: [pod],
      summary: withCause(`${runs.label} fails its ${probe} probe`, failures?.telling.error),
      explanation: PROBE_EFFECTS[probe] + restarts,
      evidence: [
        ...(failures ? citeStreak(failures, 'the probe failed') : []),
        ...cite(verdicts.at(-1), 'the kubelet’s verdict'),
      ],
      nextSteps: [
        podField(pod, `.spec.containers[*].${probe}Probe`),
        restarted.length > 0 ? previousLogs(pod, runs.name) : describePod(pod),
      ],
      since: first.at,
      attempts: failures?.count,
      resolution: recovery ?? endedWithPod(pod),
      isInferred: verdicts.length === 0 && restarted.length > 0,
      wouldSettle: failures ? null : 'At -v=1 the kubelet logs what each failed probe returned.',
    }),
  ];
}

export function probeFailed(pod: Pod, runs: Runs, scene: Scene): Finding[] {
  const fatal = (['startup', 'liveness'] as const).flatMap((probe) =>
    probeFinding(probe, pod, runs, scene),
  );
  const isExplained = fatal.some(({ state }) => state === 'open');
  return isExplained ? fatal : [...fatal, ...probeFinding('readiness', pod, runs, scene)];
}

const EXIT_CODES: Readonly<Record<number, string>> = {
  0: 'It exits successfully, but its pod’s restart policy expects it to keep running.',
  126: 'Code 126 means that its command could not be executed.',
  127: 'Code 127 means that its command was not found.',
  137: 'Code 137 is SIGKILL, which often comes from the kernel’s OOM killer.',
  139: 'Code 139 is a segmentation fault.',
  143: 'Code 143 is SIGTERM: something asks it to stop.',
};

/** Without the kubelet's own back-off line, this many crashes make a loop. */
const CRASHES_MIN = 3;

function whatWouldSettleCrash(exitCode: number | undefined, scene: Scene): string | null {
  if (exitCode === 137) return 'The runtime’s or the kernel’s log would show an OOM kill.';
  if (exitCode !== undefined || (kubeletVerbosity(scene) ?? 0) >= 2) return null;
  return 'The pod’s status, or the kubelet at -v=2, would give the exit code and any failed probe.';
}

export function crashLoop(pod: Pod, runs: Runs, scene: Scene): Finding[] {
  const backOffs = joinStreaks(runs.all.map(({ context }) => context.backOffs));
  const exits = runs.all.flatMap(({ context: { exit, stopRequest } }) =>
    exit && !exit.inferred && !stopRequest && exit.at < (pod.context.stop?.at ?? Infinity)
      ? exit
      : [],
  );
  const crashes = exits.filter(({ exitCode }) => exitCode !== 0);
  if (!backOffs && (crashes.length < CRASHES_MIN || runs.name === null)) return [];
  const first = exits[0] ?? backOffs?.first;
  if (!first) return [];

  const exit = exits.findLast(({ exitCode }) => exitCode !== undefined) ?? exits.at(-1);
  const code = exit?.exitCode;
  const delay = backOffs?.last.delaySeconds;
  const wait = delay
    ? ` The kubelet now waits ${formatDuration(delay * SECOND)} between restarts.`
    : '';
  const latest = Math.max(backOffs?.last.at ?? 0, crashes.at(-1)?.at ?? 0);
  const isUp = runs.all.some(isRunning);
  const caveat = isUp ? ' It is running now, but not yet for long enough to tell.' : wait;
  const meaning = code === undefined ? undefined : EXIT_CODES[code];
  return [
    compose({
      code: 'crash-loop',
      pods: [pod],
      summary: `${runs.label} keeps exiting${code === undefined ? '' : ` with code ${code}`}`,
      explanation: `${meaning ?? 'Why it exits is in its own output, which node logs do not hold.'}${caveat}`,
      evidence: [
        ...cite(exits[0], 'the first exit seen'),
        ...cite(exit, 'it exited'),
        ...cite(backOffs?.last, 'its restart is being delayed'),
      ],
      nextSteps: [previousLogs(pod, runs.name), describePod(pod)],
      since: Math.min(first.at, backOffs?.first.at ?? Infinity),
      attempts: exits.length > 0 ? exits.length : undefined,
      resolution:
        steadySince(pod, runs, latest, scene) ??
        endedWithPod(pod) ??
        (backOffs && hasLapsed(scene, backOffs, STEADY_MAX) ? lapsed(backOffs) : null),
      isInferred: !backOffs,
      wouldSettle: whatWouldSettleCrash(code, scene),
    }),
  ];
}
