// An observation is handed over with the time and node that its file is then thought to have. This
// keeps account of that, since a later line can show a log's year, zone or writer to be another.
import type { Micros, NodeEvent } from '../events/index.js';
import type { LogSurvey, ReadFile, SettledLog } from './assemble.js';
import { retime } from './clock/settle.js';
import type { LineTime } from './clock/steps.js';
import { Misread } from './entry.js';
import type { FileContent } from './formats/file-content.js';
import { nameHost } from './formats/relevance.js';
import type { Stream } from './formats/stream.js';

/** Another program's log is let go only at this size, since few lines can look like anyone's. */
const STRAY_OBSERVATIONS_MAX = 1000;

/** All that was taken for granted of a log, as far as `last`. */
function assumptions(stream: Stream, log: SettledLog | undefined, last: LineTime): string {
  if (!log) return 'no evidence';
  const instants = [stream.order.ends[0] ?? last, last].map(({ time, line }) =>
    log.toInstant(time, line),
  );
  const steps = log.slews.filter(({ line }) => line <= last.line);
  return [log.host, ...instants, steps.length].join(' ');
}

const streamsOf = (files: readonly ReadFile[]): Stream[] =>
  files.flatMap(({ content }) => content.streams.all());

export class HandOver {
  hasBegun = false;
  private readonly assumed = new Map<Stream, string>();

  /** `mustSettle` says that the survey is of an earlier reading, and has not dated these observations. */
  constructor(private readonly mustSettle: boolean) {}

  /** Takes from each file what is earlier than `until` says. */
  take(
    files: readonly ReadFile[],
    survey: LogSurvey,
    until: (content: FileContent) => Micros,
  ): NodeEvent[] {
    this.check(files, survey);
    this.hasBegun = true;
    const taken: NodeEvent[] = [];
    for (const { content } of files) {
      for (const stream of content.streams.all()) {
        for (const event of this.takeFrom(stream, survey, until(content))) taken.push(event);
      }
    }
    return taken;
  }

  /** Throws if the evidence cannot end here. */
  checkEnd(files: readonly ReadFile[], survey: LogSurvey): void {
    const isInDoubt = ({ name, order }: Stream): boolean =>
      survey.logs.has(name) && order.isBehindTaken;
    if (this.hasBegun && streamsOf(files).some(isInDoubt)) throw new Misread();
    this.check(files, survey);
  }

  private check(files: readonly ReadFile[], { logs }: LogSurvey): void {
    for (const stream of this.hasBegun ? streamsOf(files) : []) {
      const { name, lastTaken } = stream;
      if (lastTaken && this.assumed.get(stream) !== assumptions(stream, logs.get(name), lastTaken))
        throw new Misread(true);
    }
  }

  private takeFrom(stream: Stream, { logs }: LogSurvey, until: Micros): NodeEvent[] {
    const log = logs.get(stream.name);
    const isStray = stream.observations.length > STRAY_OBSERVATIONS_MAX;
    if (stream.key.timebase === 'undated' || (!log && !isStray)) return [];
    if (log && this.mustSettle) {
      retime(stream, log.toInstant);
      nameHost(stream, log.host);
    }
    const taken = stream.take(({ at }) => !log || at < until);
    if (stream.lastTaken) this.assumed.set(stream, assumptions(stream, log, stream.lastTaken));
    return log ? taken : [];
  }
}
