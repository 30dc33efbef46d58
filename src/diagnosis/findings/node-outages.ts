// Trouble of the node as a whole, with the pods that it holds up.
import {
  counted,
  formatDuration,
  MINUTE,
  type Micros,
  type NodeEvent,
  type Subsystem,
} from '../../events/index.js';
import { hasTerminated, isRunning, type Pod, type Shutdown } from '../../machines/index.js';
import type { Impairment, PressureSpell, Recovery } from '../node-health.js';
import type { DiagnosisContext } from '../context.js';
import { describeNode, DISK_SPACE, MOST_THREADS } from '../commands.js';
import { cite, citeStreak, compose, resolvedBy, withCause } from '../compose.js';
import type { Resolution } from '../compose.js';
import type { Citation, Finding } from '../finding.js';
import { OUTAGE_WORDINGS } from './outage-wordings.js';

const resolutionOf = (recovery: Recovery | null): Resolution | null =>
  recovery && { ...recovery, shows: 'it was working again' };

/** A kubelet reports PLEG as unhealthy only after three minutes, and says how long it has been. */
const onsetOf = ({ reports: { first, last } }: Impairment): Micros =>
  Math.min(first.at, last.at - (last.stalledFor ?? 0));

const isRefusal = ({ reports: { first, telling, last } }: Impairment): boolean =>
  [first, telling, last].some(({ timedOut }) => timedOut === false);

function isStillWaiting({ stop, containers, errors }: Pod): boolean {
  // After a reboot, a pod that the shutdown stopped is started again.
  const isWantedAgain = (errors['pod.start-deferred']?.last.at ?? 0) > (stop?.at ?? 0) + MINUTE;
  return (!stop || isWantedAgain) && !containers.some(isRunning);
}

function waitedForNetwork(pod: Pod, { reports, recovery }: Impairment): boolean {
  const waits = pod.errors['pod.start-deferred'];
  if (waits?.last.until !== 'network' || waits.last.at < reports.first.at) return false;
  return recovery ? waits.first.at <= recovery.at : isStillWaiting(pod);
}

/** The latest failure of a step that needs the runtime, and is still to be done. */
function runtimeFailureOf({ containers, sandboxes, finish }: Pod): NodeEvent | undefined {
  if (finish) return undefined;
  const streaks = [
    ...containers.filter(isRunning).map(({ stopFailures }) => stopFailures),
    ...sandboxes.map(({ start, createFailures }) => (start ? null : createFailures)),
  ];
  return streaks.findLast((streak) => streak !== null)?.telling;
}

/** Its deletion, creation or failure during the outage, with nothing done about that since. */
function waitForRuntime(pod: Pod, outage: Impairment): NodeEvent | undefined {
  const during = (event: NodeEvent | null | undefined): NodeEvent | undefined =>
    event && event.at >= onsetOf(outage) ? event : undefined;
  const failure = isRefusal(outage) ? during(runtimeFailureOf(pod)) : undefined;
  if (pod.removal || hasTerminated(pod)) return undefined;
  if (pod.deletion) return during(pod.deletion) ?? failure;
  const isNew = pod.position.state === 'pending' && (pod.createdAt ?? 0) >= onsetOf(outage);
  return isNew ? (pod.addition ?? pod.firstSeen) : failure;
}

/** A deleted pod that has stopped leaves only when the kubelet can say so. */
function waitForApi(pod: Pod, outage: Impairment): NodeEvent | undefined {
  if (!pod.deletion || pod.removal || pod.containers.some(isRunning)) return undefined;
  return pod.entered.at >= onsetOf(outage) ? pod.deletion : undefined;
}

const WAITS: Readonly<Partial<Record<Subsystem, typeof waitForApi>>> = {
  network: (pod) => pod.errors['pod.start-deferred']?.last,
  api: waitForApi,
  runtime: waitForRuntime,
  pleg: waitForRuntime,
};

/** As many as a finding names in the text. */
const WAITS_CITED_MAX = 8;

function citeWaits(outage: Impairment, pods: readonly Pod[]): Citation[] {
  const waitOf = WAITS[outage.kind];
  return pods
    .slice(0, WAITS_CITED_MAX)
    .flatMap((pod) => cite(waitOf?.(pod, outage), 'a pod waits'));
}

function podsHeldUp(
  outage: Impairment,
  context: DiagnosisContext,
  hasOwnCause: (pod: Pod) => boolean,
): Pod[] {
  const podsWhere = (test: (pod: Pod) => boolean): Pod[] =>
    [...context.node.pods.values()].filter(test);
  if (outage.kind === 'network') return podsWhere((pod) => waitedForNetwork(pod, outage));
  if (outage.recovery) return [];
  // One hung container can stall PLEG; then it is the cause, and not a victim.
  const holdsUpAll = outage.kind !== 'api' && isRefusal(outage);
  return podsWhere(
    (pod) => WAITS[outage.kind]?.(pod, outage) !== undefined && (holdsUpAll || !hasOwnCause(pod)),
  );
}

function summaryOf(headline: string, { reports: { telling } }: Impairment): string {
  const { error, part, usedPercent, subsystem } = telling;
  if (subsystem === 'storage') {
    return withCause(part ? `${headline} on ${part}` : 'a task hangs in the kernel', error);
  }
  const fullness = usedPercent === undefined ? '' : `, with its disk ${usedPercent}% full`;
  return withCause(`${headline}${part ? ` ${part}` : ''}${fullness}`, error);
}

export function impairments(
  all: readonly Impairment[],
  context: DiagnosisContext,
  hasOwnCause: (pod: Pod) => boolean,
): Finding[] {
  return all.map((outage) => {
    const { code, headline, explanation, nextSteps } = OUTAGE_WORDINGS[outage.kind];
    const pods = podsHeldUp(outage, context, hasOwnCause);
    return compose({
      code,
      pods,
      summary: summaryOf(headline, outage),
      explanation,
      symptoms: { failure: outage.reports.telling },
      evidence: [
        ...citeStreak(
          outage.reports,
          outage.kind === 'storage' || outage.kind === 'limits'
            ? 'it was reported'
            : 'the kubelet reported it',
        ),
        ...citeWaits(outage, pods),
      ],
      nextSteps: nextSteps(context),
      // Not the onset: a replay of that instant would show no sign of the outage yet.
      since: outage.reports.first.at,
      resolution: resolutionOf(outage.recovery),
    });
  });
}

/** Pods that wait for the network show that it is down, even if the node's own line is missing. */
export function deferredForNetwork(
  all: readonly Impairment[],
  context: DiagnosisContext,
): Impairment[] {
  if (all.some(({ kind }) => kind === 'network') || context.node.impairments.network.length > 0)
    return [];
  const waits = [...context.node.pods.values()]
    .filter((pod) => pod.errors['pod.start-deferred'] && isStillWaiting(pod))
    .flatMap((pod) => pod.errors['pod.start-deferred'] ?? [])
    .find(({ last }) => last.until === 'network');
  if (!waits) return [];
  const asReport = ({ at, origin, error }: typeof waits.first) =>
    ({ type: 'node.impaired', subsystem: 'network', at, origin, error }) as const;
  const { first, last, telling, count } = waits;
  const reports = {
    first: asReport(first),
    last: asReport(last),
    telling: asReport(telling),
    count,
  };
  return [{ kind: 'network', reports, recovery: null }];
}

const PRESSURE_CHECKS = {
  memory: ['free -h', 'ps -eo rss,pid,args --sort -rss | head'],
  disk: [DISK_SPACE, 'df -i /var/lib/kubelet /var/lib/containerd', 'crictl stats'],
  pid: [MOST_THREADS, 'cat /proc/sys/kernel/pid_max'],
} as const;

export function nodePressure(
  { kind, reports, recovery }: PressureSpell,
  context: DiagnosisContext,
): Finding {
  const resource = reports.first.resource ?? reports.last.resource;
  const shortage = resource && resource !== kind ? `${kind} (${resource})` : kind;
  return compose({
    code: 'node-pressure',
    pods: [],
    summary: `the node is low on ${shortage}`,
    explanation:
      'The kubelet reclaims what it can, evicts pods one at a time, and refuses new ones.',
    symptoms: { failure: reports.telling, given: [`${kind}-pressure`] },
    evidence: citeStreak(reports, 'the pressure was reported'),
    nextSteps: [describeNode(context), ...PRESSURE_CHECKS[kind]],
    since: reports.first.at,
    resolution: resolutionOf(recovery),
  });
}

function shutdownOver(
  shutdown: Shutdown,
  first: NodeEvent,
  { node }: DiagnosisContext,
): Resolution | null {
  if (shutdown !== node.shutdowns.at(-1)) return resolvedBy(shutdown.end ?? first, 'it ended');
  // Each kubelet sets up graceful shutdown afresh, and says so again if it cannot.
  const isSetUpAgain = !shutdown.start && (node.lastStart?.at ?? 0) > first.at;
  return isSetUpAgain ? resolvedBy(node.lastStart, 'the kubelet started again') : null;
}

export function shutdownIncomplete(shutdown: Shutdown, context: DiagnosisContext): Finding[] {
  const { start, failure, end, unfinished } = shutdown;
  const wasCutShort = end?.type === 'node.started';
  const first = start ?? failure;
  if (!first || (!failure && !wasCutShort)) return [];
  const survivors =
    unfinished.length > 0 ? `, with ${counted(unfinished.length, 'pod')} still running` : '';
  const gap =
    wasCutShort && start ? ` The kubelet was back ${formatDuration(end.at - start.at)} later.` : '';
  return [
    compose({
      code: 'shutdown-incomplete',
      pods: unfinished,
      summary: start
        ? withCause(
            `the node went down before its graceful shutdown was done${survivors}`,
            failure?.error,
          )
        : withCause('graceful shutdown cannot work on this node', failure?.error),
      explanation:
        'Pods that a shutdown does not stop are killed without notice, and their status may be ' +
        `stale. systemd must let the kubelet delay it for its whole shutdownGracePeriod.${gap}`,
      symptoms: { given: [start && 'shutdown-began'] },
      evidence: [
        ...cite(start, 'the shutdown began'),
        ...cite(failure, 'it failed'),
        ...unfinished.slice(0, 3).flatMap((pod) => cite(pod.stop, 'this pod never finished')),
        ...(wasCutShort ? cite(end, 'the kubelet started again') : []),
      ],
      nextSteps: [
        'systemd-inhibit --list',
        start ? 'journalctl -b -1 -n 100' : 'systemd-analyze cat-config systemd/logind.conf',
      ],
      since: first.at,
      resolution: shutdownOver(shutdown, first, context),
      isInferred: !failure,
    }),
  ];
}
