// The kubelet's own measurements of a pod's start.
import { MILLISECOND, parseDuration, parseTime } from '../../events/index.js';
import type { EventOf, Fact, Micros } from '../../events/index.js';
import { cached } from '../recent.js';
import type { Line } from './line.js';

const GO_TIME = /^(\d{4}-\d\d-\d\d [\d:.]{8,18}) ([+-]\d{4})\b/;

/** In Go's own format, or RFC 3339. Go's zero time means none. */
const readTime = cached((text): Micros | undefined => {
  const [, time, offset = ''] = GO_TIME.exec(text) ?? [];
  const at = parseTime(time === undefined ? text : time + offset);
  return at !== undefined && at > 0 ? at : undefined;
});

const timeIn = (line: Line, key: string): Micros | undefined => readTime(line.get(key) ?? '');

type StartUpTimes = EventOf<'pod.status-reported'>['startUp'];

/** In a JSON log each of these times is that of the line itself, so only the total is of use. */
function timesInJson(line: Line): StartUpTimes {
  const publishedAt = Math.round(Number(line.get('watchObservedRunningTime')) * MILLISECOND);
  if (!Number.isSafeInteger(publishedAt)) return undefined;
  const createdAt = publishedAt - (parseDuration(line.get('podStartE2EDuration') ?? '') ?? NaN);
  return Number.isSafeInteger(createdAt) ? { createdAt, publishedAt } : undefined;
}

/** "Observed pod startup duration" (pod_startup_latency_tracker.go, since 1.26). */
export const startUpObserved = (line: Line): Fact => ({
  type: 'pod.status-reported',
  pod: line.pod,
  phase: 'Running',
  startUp: timesInJson(line) ?? {
    createdAt: timeIn(line, 'podCreationTimestamp') ?? timeIn(line, 'pod.CreationTimestamp'),
    pullsBeganAt: timeIn(line, 'firstStartedPulling'),
    pullsEndedAt: timeIn(line, 'lastFinishedPulling'),
    runningAt: timeIn(line, 'observedRunningTime'),
    publishedAt: timeIn(line, 'watchObservedRunningTime'),
  },
});

const PULL_TIMES = /" in ([\w.µ]{2,32}?)(?: \(([\w.µ]{2,32}) including waiting\)|\.? |\.?$)/;

/** `Successfully pulled image "x" in 1.2s (52s including waiting)`. */
export function pullTimesIn(message: string): { tookMicros?: Micros; queuedMicros?: Micros } {
  const [, pulling = '', withWaiting = ''] = PULL_TIMES.exec(message) ?? [];
  const [own, all] = [parseDuration(pulling), parseDuration(withWaiting)];
  if (own === undefined || !Number.isSafeInteger(own + (all ?? 0))) return {};
  return all === undefined || all <= own
    ? { tookMicros: own }
    : { tookMicros: all, queuedMicros: all - own };
}
