// When the node could not do its work, and whether it can again.
import { map } from 'rxjs';
import { MINUTE, SECOND } from '../events/index.js';
import type { EventOf, Micros, NodeEvent, Pressure, Stamp, Subsystem } from '../events/index.js';
import { latestEpisode } from '../machines/index.js';
import type { Container, Episode, Input, Pod, Streak } from '../machines/index.js';
import { launchAttempts } from './start-attempts.js';
import type { Projection } from '../projections/projection.js';
import {
  hasLapsed,
  heardUntil,
  isWholeLog,
  lastHeartbeat,
  silenceAfter,
  type DiagnosisContext,
} from './context.js';

/** How a stretch of trouble ended. Without `event`, it is only that the reports stopped. */
export interface Recovery {
  readonly at: Micros;
  readonly event?: Input;
}

export interface Outage<Kind extends string, Event extends NodeEvent> {
  readonly kind: Kind;
  readonly reports: Streak<Event>;
  readonly recovery: Recovery | null;
}

export type Impairment = Outage<Subsystem, EventOf<'node.impaired'>>;
export type PressureSpell = Outage<Pressure, EventOf<'node.pressure-raised'>>;

export interface NodeHealth {
  readonly impairments: readonly Impairment[];
  readonly pressures: readonly PressureSpell[];
}

/** Well over the period at which a kubelet repeats each error. */
const QUIET: Readonly<Record<Subsystem, Micros>> = {
  pleg: 30 * SECOND,
  runtime: 30 * SECOND,
  network: 30 * SECOND,
  api: 45 * SECOND,
  registration: 3 * MINUTE,
  'image-gc': 11 * MINUTE,
  storage: 30 * MINUTE,
  limits: 6 * MINUTE,
};

/** The eviction manager holds a condition for five quiet minutes. */
const PRESSURE_QUIET = 6 * MINUTE;

const BLIP = 5 * SECOND;
const START_UP = 2 * MINUTE;

const byKubelet = (event: NodeEvent | null): NodeEvent | null =>
  event?.origin?.program === 'kubelet' ? event : null;

function lastBackOff({ backOffs, pullFailures }: Container): NodeEvent | null {
  const pull = pullFailures?.last.reason === 'ImagePullBackOff' ? pullFailures.last : null;
  return byKubelet(backOffs?.last ?? pull);
}

/** What happened to the pod that could not have while the subsystem was down. */
function signsOfLife(pod: Pod, subsystem: Subsystem): (Input | null)[] {
  const report = byKubelet(pod.reportedStatus);
  if (subsystem === 'api') return [pod.lastApiContact, byKubelet(pod.deletion), report];
  const starts = pod.containers.map(({ start }) => start);
  // Pods on the host's network start regardless, so only one that waited shows anything.
  if (subsystem === 'network') {
    if (!pod.errors['pod.start-deferred']) return [];
    return [...starts, report, ...pod.containers.flatMap(launchAttempts)];
  }
  const exits = pod.containers.map(({ exit }) => byKubelet(exit));
  const sandboxStarts = pod.sandboxes.map(({ start }) => start);
  // A kubelet whose runtime is down syncs no pod, and so backs nothing off.
  const waits = subsystem === 'runtime' ? pod.containers.map(lastBackOff) : [];
  return [...starts, ...exits, ...sandboxStarts, ...waits, report];
}

function firstToShowLife(
  pods: Iterable<Pod>,
  subsystem: Subsystem,
  after: Micros,
): { pod: Pod; sign: Input } | undefined {
  let first: { pod: Pod; sign: Input } | undefined;
  for (const pod of pods) {
    for (const sign of signsOfLife(pod, subsystem)) {
      const isProof = sign !== null && !sign.inferred && sign.at > after;
      if (isProof && sign.at < (first?.sign.at ?? Infinity)) first = { pod, sign };
    }
  }
  return first;
}

function firstSignOfLife(
  context: DiagnosisContext,
  subsystem: Subsystem,
  after: Micros,
): Input | undefined {
  const { node } = context;
  const first = firstToShowLife(node.pods.values(), subsystem, after)?.sign;
  if (first || subsystem !== 'api') return first;
  const { readiness } = node;
  return readiness && (lastHeartbeat(context) ?? 0) > after ? readiness : undefined;
}

/** A node does next to nothing without these, so its work shows that they are back. */
const VITAL: readonly Subsystem[] = ['runtime', 'pleg', 'network', 'api'];

/** The Event spam filter lets one through every five minutes, and a node's Events take turns. */
const EVENTS_QUIET = 30 * MINUTE;

/** For trouble that a node works on through, and whose end it seldom reports. */
function hasDiedDown(
  context: DiagnosisContext,
  subsystem: Subsystem,
  { reports: { last }, isLasting }: Episode,
): boolean {
  const program = last.origin?.program ?? 'kubelet';
  const silence = context.now - last.at;
  if (isLasting) return false;
  if (program === 'api') return silence > EVENTS_QUIET;
  // A healthy kernel writes nothing, so its log ends with its last error.
  if (program === 'kernel') return isWholeLog(context, program) && silence > QUIET.storage;
  const heardFor = (heardUntil(context, program) ?? 0) - last.at;
  if (subsystem === 'registration' && firstSignOfLife(context, 'api', last.at)) return true;
  return isWholeLog(context, program) && heardFor > QUIET[subsystem];
}

/**
 * A kubelet reports an outage for as long as it lasts. On a quiet node, the next sign of health may
 * come hours after the last report, and then it only confirms that the trouble had ended.
 */
function endShownBy(sign: Input, { last }: Streak, quiet: Micros): Recovery {
  const isLongAfter = last.origin?.program === 'kubelet' && sign.at - last.at > 4 * quiet;
  return { at: isLongAfter ? last.at : Math.max(sign.at, last.at), event: sign };
}

/** Unlike a sign of life, a report of recovery has a time of its own, unless a whole log belies it. */
const endReportedBy = (
  context: DiagnosisContext,
  end: Input,
  reports: Streak,
  quiet: Micros,
): Recovery =>
  hasLapsed(context, reports, 4 * quiet) && !context.node.isLive
    ? endShownBy(end, reports, quiet)
    : { at: end.at, event: end };

function recoveryOf(
  context: DiagnosisContext,
  subsystem: Subsystem,
  episode: Episode<EventOf<'node.impaired'>>,
  isLast: boolean,
): Recovery | null {
  const { reports, end } = episode;
  if (end) return endReportedBy(context, end, reports, QUIET[subsystem]);
  if (context.node.isLive) return null;
  if (!isLast) return { at: reports.last.at };
  if (!VITAL.includes(subsystem))
    return hasDiedDown(context, subsystem, episode) ? { at: reports.last.at } : null;
  const sign = firstSignOfLife(context, subsystem, reports.last.at);
  if (sign) return endShownBy(sign, reports, QUIET[subsystem]);
  // Even in an excerpt, a lone error that is long past is no outage.
  const wasBlip = reports.count === 1 && silenceAfter(context, reports) > 4 * QUIET[subsystem];
  return wasBlip || hasLapsed(context, reports, QUIET[subsystem]) ? { at: reports.last.at } : null;
}

const isSoonAfterStart = ({ kubeletStart, reports }: Episode): boolean =>
  kubeletStart !== null && reports.last.at - kubeletStart <= START_UP;

/** Whether the kubelet did anything for the pod between its own start and the episode. */
function hadBeenWorking(pod: Pod, { kubeletStart, reports }: Episode): boolean {
  const isInBetween = ({ at }: Stamp): boolean => at > (kubeletStart ?? 0) && at < reports.first.at;
  return [pod.finish, pod.reportedStatus, ...pod.containers.map(({ start }) => start)].some(
    (deed) => deed !== null && isInBetween(deed),
  );
}

/** Every kubelet starts before its network plugin, and a control plane's before its API server. */
const isStartUp = ({ node }: DiagnosisContext, episode: Episode): boolean =>
  isSoonAfterStart(episode) && ![...node.pods.values()].some((pod) => hadBeenWorking(pod, episode));

/** The pods that show when an outage was over, or that it was more than a kubelet's start. */
export function witnessesAmong(pods: readonly Pod[], { node }: DiagnosisContext): Pod[] {
  const ofRecoveries = [...VITAL, 'registration' as const].flatMap((kind) => {
    const episode = node.impairments[kind].at(-1);
    const shown = kind === 'registration' ? 'api' : kind;
    return (episode && firstToShowLife(pods, shown, episode.reports.last.at)?.pod) ?? [];
  });
  const ofWork = VITAL.flatMap((kind) => node.impairments[kind])
    .filter(isSoonAfterStart)
    .flatMap((episode) => pods.find((pod) => hadBeenWorking(pod, episode)) ?? []);
  return [...ofRecoveries, ...ofWork];
}

function isWorthTelling(
  context: DiagnosisContext,
  episode: Episode,
  recovery: Recovery | null,
): boolean {
  const { first, last } = episode.reports;
  if (context.node.isLive) return true;
  if (recovery) return last.at - first.at >= BLIP && !isStartUp(context, episode);
  const isInsistent = episode.reports.count >= 3 || last.at - first.at >= 2 * BLIP;
  return isInsistent || !isStartUp(context, episode);
}

const REGISTRATION_RETRY_MAX = 15 * SECOND;

const hasPodsFromApi = ({ node }: DiagnosisContext): boolean =>
  [...node.pods.values()].some(({ lastApiContact }) => lastApiContact !== null);

/** A kubelet that has just registered reads its Node from a cache, which has yet to hear of it. */
const isCacheLag = ({ node }: DiagnosisContext, { reports: { first, last } }: Episode): boolean =>
  node.impairments.registration.some(
    ({ end }) => end !== null && end.at <= first.at && last.at - end.at < BLIP,
  );

function isTold(
  context: DiagnosisContext,
  kind: Subsystem,
  episode: Episode,
  recovery: Recovery | null,
): boolean {
  const { first, last } = episode.reports;
  // Every new node is missing for a while, and a kubelet's own cache of it for a moment more.
  if (kind === 'registration' && last.at - first.at < MINUTE) {
    const isLastWord = silenceAfter(context, episode.reports) < REGISTRATION_RETRY_MAX;
    return !recovery && isLastWord && !hasPodsFromApi(context) && !isCacheLag(context, episode);
  }
  return kind === 'pleg' || !VITAL.includes(kind) || isWorthTelling(context, episode, recovery);
}

const SUBSYSTEMS = [...VITAL, 'registration', 'image-gc', 'storage', 'limits'] as const;
const PRESSURES = ['memory', 'disk', 'pid'] as const;

export function healthOf(context: DiagnosisContext): NodeHealth {
  const impairments = SUBSYSTEMS.flatMap((kind) =>
    context.node.impairments[kind].flatMap((episode, _, all): Impairment[] => {
      const { reports } = episode;
      const recovery = recoveryOf(
        context,
        kind,
        episode,
        episode === latestEpisode(all, reports.first),
      );
      return isTold(context, kind, episode, recovery) ? [{ kind, reports, recovery }] : [];
    }),
  );
  const pressures = PRESSURES.flatMap((kind) =>
    context.node.pressures[kind].map(({ reports, end }, index, all): PressureSpell => {
      if (end) return { kind, reports, recovery: { at: end.at, event: end } };
      // Reclaiming is logged every ten seconds, but the condition itself only when it rises.
      const isReclaiming = reports.last.resource !== undefined;
      const isOver =
        index < all.length - 1 || (isReclaiming && hasLapsed(context, reports, PRESSURE_QUIET));
      return { kind, reports, recovery: isOver ? { at: reports.last.at } : null };
    }),
  );
  return { impairments, pressures };
}

/** Every outage and spell of pressure of a live node, past or present. */
export const nodeHealth: Projection<NodeHealth> = map(({ node, at }) =>
  healthOf({ node, now: at, sources: [] }),
);
