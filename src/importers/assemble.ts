// Makes evidence of the files that were read: settles their clocks, and describes each as a source.
import { counted, DAY, type Micros, type NodeEvent, type Source } from '../events/index.js';
import { LocalClock } from './clock/local-clock.js';
import { notesOn, notesOnSteps } from './clock/notes.js';
import { clockOf, isOwnZone, placeUndated, settleClocks } from './clock/settle.js';
import type { ClockOptions, Setting, Settings, StreamClock } from './clock/settle.js';
import type { Evidence } from './entry.js';
import type { Skipped } from './files/unpack.js';
import type { FileContent } from './formats/file-content.js';
import { hasErrorLevel } from './formats/klog.js';
import type { ErrorRecognizer } from './formats/loose-errors.js';
import { nameHost, relevantStreams, renamedHosts } from './formats/relevance.js';
import type { Stream } from './formats/stream.js';
import { readTexts, type ReadTexts } from './formats/texts.js';
import { PASTED_FILES_MAX, formatMib, LINE_BYTES_MAX } from './limits.js';
import { verbosityOf } from './messages/index.js';

export interface ReadFile {
  readonly content: FileContent;
  readonly modifiedAt: Micros;
  /** The user gave this very file, rather than a folder or an archive with it inside. */
  readonly named: boolean;
}

export interface ReadEvidence extends Evidence {
  readonly skipped: readonly Skipped[];
}

/** How to read the stamps of a log that is evidence, and whose it is. */
export interface SettledLog extends StreamClock {
  readonly host: string | undefined;
}

export interface LogSurvey extends Pick<Evidence, 'sources'> {
  /** By their names. */
  readonly logs: ReadonlyMap<string, SettledLog>;
}

export interface Assembly extends ReadEvidence, LogSurvey {
  /** The observations that are placed by the end of all the others. */
  readonly undated: readonly NodeEvent[];
  /** Some log names no zone, and can get one from the events that it shares with another. */
  readonly isAligned: boolean;
}

export interface AssemblyOptions extends ClockOptions {
  /** Knows errors in text of no format, which is otherwise not evidence. */
  readonly recognize?: ErrorRecognizer | undefined;
  /** When the evidence beside these files ends, which dates their undated texts as a log's end does. */
  readonly othersEnd?: Micros | undefined;
}

type Span = Source['spans'][number];

function settingOf({ key }: Stream, settings: Settings): Setting | undefined {
  return key.timebase instanceof LocalClock ? settings.get(key.timebase) : undefined;
}

/** When its first and its last line were written. */
function extentOf(stream: Stream, settings: Settings): Pick<Span, 'from' | 'to'> {
  const { toInstant } = clockOf(stream, settingOf(stream, settings));
  const ends = [stream.earliest, stream.latest, ...stream.order.ends];
  const instants = ends.map(({ time, line }) => toInstant(time, line));
  return { from: Math.min(...instants), to: Math.max(...instants) };
}

const isDated = ({ key, latest }: Stream): boolean =>
  key.timebase !== 'undated' && Number.isFinite(latest.time);

function spansOf(
  streams: readonly Stream[],
  settings: Settings,
  renames: Map<string, string>,
): Span[] {
  const spans = new Map<string, Span>();
  for (const stream of streams.filter(isDated)) {
    const { program, node: host } = stream.key;
    const node = renames.get(host ?? '') ?? host;
    const known = spans.get(`${program} ${node}`);
    const { from, to } = extentOf(stream, settings);
    const tag = known?.tag ?? stream.key.tag;
    spans.set(`${program} ${node}`, {
      program,
      from: Math.min(from, known?.from ?? Infinity),
      to: Math.max(to, known?.to ?? -Infinity),
      ...(node !== undefined && { node }),
      ...(tag !== undefined && tag !== program && { tag }),
    });
  }
  return [...spans.values()];
}

/** The format of most lines comes first: `klog`, or `klog+logfmt+kernel` for a journal. */
function formatOf(streams: readonly Stream[]): string {
  const telling = streams.filter(
    ({ key, times, lastTaken }) => key.program !== 'systemd' || times.length > 0 || lastTaken,
  );
  const formats = telling.toSorted((a, b) => b.lines - a.lines).map(({ key }) => key.format);
  return [...new Set(formats)].join('+') || 'json';
}

function verbosityIn(streams: readonly Stream[]): number | undefined {
  const levels = streams.flatMap(({ memory }) => verbosityOf(memory) ?? []);
  return levels.length > 0 ? levels.reduce((a, b) => Math.max(a, b)) : undefined;
}

/** Every long log has a few odd lines, such as the rest of a trace. */
const STRAY_SHARE = 0.01;

/** However few, errors below a log's last line may be what the reader is asking about. */
function tellingErrors(
  { lines, streams, leftovers }: FileContent,
  { unreadErrors }: ReadTexts,
): readonly number[] {
  if (unreadErrors.length >= lines * STRAY_SHARE) return unreadErrors;
  const end = streams.all().reduce((last, each) => Math.max(last, each.lastLine?.number ?? 0), 0);
  if (end === 0) return [];
  return unreadErrors.filter((line) => line > end && hasErrorLevel(leftovers.get(line) ?? ''));
}

function lossesIn(content: FileContent, texts: ReadTexts): string[] {
  const { damagedObjects, fault, lines } = content;
  const some = (found: readonly number[], noun: string, what: string): string[] =>
    found.length === 0
      ? []
      : [
          `has ${counted(found.length, noun)} ${what}, ${found.length > 1 ? 'from' : 'at'} line ${found[0]}`,
        ];
  return [
    ...some(damagedObjects, 'object', 'that cannot be parsed'),
    ...some(tellingErrors(content, texts), 'error', 'in no known format'),
    ...(fault === undefined ? [] : [`cannot be read past line ${lines}`]),
  ];
}

function describe(
  content: FileContent,
  streams: readonly Stream[],
  texts: ReadTexts,
  settings: Settings,
): Source {
  const renames = renamedHosts(streams);
  const [setting] = streams
    .toSorted((a, b) => b.lines - a.lines)
    .flatMap((stream) => settingOf(stream, settings) ?? []);
  const verbosity = verbosityIn(streams);
  const isUndated =
    content.statuses.length > 0 ||
    streams.some(
      ({ key }) => key.timebase === 'undated' || ['describe', 'events'].includes(key.format),
    );
  const losses = lossesIn(content, texts);
  const notes = [
    ...(setting ? notesOn(setting) : []),
    ...notesOnSteps(streams.flatMap((each) => clockOf(each, settingOf(each, settings)).slews)),
    ...(isUndated ? ['What has no date is taken to be as recent as the other evidence.'] : []),
    ...[...renames].map(([from, to]) => `The host ${from} is taken to be ${to}, renamed.`),
    ...content.notes,
    ...(content.fault ? [`Reading stopped at line ${content.lines}: ${content.fault}.`] : []),
  ];
  return {
    file: content.file,
    format: formatOf(streams),
    lines: content.lines,
    unparsed: content.unparsed - texts.claimedLines,
    spans: spansOf(streams, settings, renames),
    ...content.digest,
    ...(content.wrappers.size > 0 && { wrappers: [...content.wrappers] }),
    ...(verbosity !== undefined && { verbosity }),
    ...(setting && { assumedYear: setting.firstYear, assumedZone: setting.zone.name }),
    ...(notes.length > 0 && { notes }),
    ...(losses.length > 0 && { losses }),
  };
}

/** The heading of `kubectl get pods`, or a row of it. */
const POD_TABLE =
  /\sREADY\s{1,16}STATUS\s{1,64}RESTARTS\b|\s\d{1,2}\/\d{1,2}\s{1,16}[A-Z][\w:/]{4,40}\s{1,64}\d/;

const CONTAINER_LOG =
  'it is a container’s log, which is read beside its pod’s status or the kubelet’s log';

export const UNKNOWN_FORMAT = 'none of its lines is in a known format';

function whyUnusable(content: FileContent): string {
  const { lines, unparsed, otherLines, streams, texts, fault } = content;
  if (fault !== undefined) return fault;
  if (!content.containerLogs.isEmpty && unparsed === 0) return CONTAINER_LOG;
  if (otherLines > 0 || texts.length > 0 || !streams.isEmpty) {
    return 'it has nothing from a kubelet, containerd or CRI-O, and no pod, node or event';
  }
  if (unparsed === 0) return lines === 0 ? 'it is empty' : 'it has no log lines';
  if ([...content.leftovers.values()].some((text) => POD_TABLE.test(text))) {
    return 'a table of pods shows no causes; add -o json to that kubectl command';
  }
  return content.hasOverlongLine
    ? `it has a line longer than ${formatMib(LINE_BYTES_MAX)}`
    : UNKNOWN_FORMAT;
}

/** A file that is this much newer than all that it says was saved from an old report. */
const STALE_AFTER = 7 * DAY;

/** With no log to go by, texts were printed when their file was written, unless they show otherwise. */
function timeOfTexts(texts: readonly ReadTexts[], writtenAt: Micros): Micros {
  const observations = texts
    .flatMap(({ streams }) => streams)
    .flatMap((stream) => stream.observations);
  // A pod's last dated change may lie long before the ages of its Events.
  if (observations.some((event) => 'pod' in event && event.origin?.undated)) return writtenAt;
  const last = observations.reduce(
    (at, each) => (each.origin?.undated ? at : Math.max(at, each.at)),
    0,
  );
  return last > 0 && writtenAt - last > STALE_AFTER ? last : writtenAt;
}

interface SettledFile extends ReadFile {
  readonly streams: readonly Stream[];
}

interface Settled extends Pick<LogSurvey, 'logs'> {
  readonly files: readonly SettledFile[];
  readonly settings: Settings;
}

/** Picks the logs that are evidence, and writes their times and hosts into their observations. */
function settle(read: readonly ReadFile[], options: ClockOptions): Settled {
  const withStreams = (isTrusted: (file: ReadFile) => boolean): SettledFile[] =>
    read.map((file) => ({
      ...file,
      streams: relevantStreams(file.content.streams.all(), isTrusted(file)),
    }));
  const sure = withStreams(({ named }) => named);
  // With nothing else in it, a folder is its files: they get the same answer as by name.
  const files = sure.some(({ streams }) => streams.length > 0) ? sure : withStreams(() => true);
  const settings = settleClocks(files, options);
  const logs = new Map<string, SettledLog>();
  for (const { streams } of files) {
    const renames = renamedHosts(streams);
    for (const stream of streams) {
      const host = renames.get(stream.key.node ?? '') ?? stream.key.node;
      nameHost(stream, host);
      if (stream.key.timebase === 'undated') continue;
      logs.set(stream.name, { ...clockOf(stream, settingOf(stream, settings)), host });
    }
  }
  return { files, settings, logs };
}

const NO_TEXTS: ReadTexts = { streams: [], claimedLines: 0, unreadErrors: [] };

/** What the logs have shown so far. Undated texts are left for the end. */
export function surveyLogs(read: readonly ReadFile[], options: ClockOptions): LogSurvey {
  const { files, settings, logs } = settle(read, options);
  const sources = files.flatMap(({ content, streams }) =>
    streams.length > 0 ? describe(content, streams, NO_TEXTS, settings) : [],
  );
  return { logs, sources };
}

/** May be called again as files grow. It then retimes the observations that it gave before. */
export function assemble(read: readonly ReadFile[], options: AssemblyOptions): Assembly {
  const { files, settings, logs: settledLogs } = settle(read, options);
  const { othersEnd = -Infinity } = options;
  const end = files
    .flatMap(({ streams }) => streams.filter(isDated))
    .reduce((at, stream) => Math.max(at, extentOf(stream, settings).to), othersEnd);
  const newest = files.reduce((at, { modifiedAt }) => Math.max(at, modifiedAt), 0);
  const assumedAt = Number.isFinite(end) ? end : newest;
  // A bundle's thousands of small files are no pastes, and searching them all would take minutes.
  const recognizerFor = (isNamed: boolean): ErrorRecognizer | undefined =>
    isNamed || read.length <= PASTED_FILES_MAX ? options.recognize : undefined;
  const asAssumed = files.map((file) => ({
    ...file,
    texts: readTexts(file.content, assumedAt, recognizerFor(file.named), file.streams),
  }));
  const allTexts = asAssumed.map(({ texts }) => texts);
  const takenAt = Number.isFinite(end) ? end : timeOfTexts(allTexts, newest);

  const observations: NodeEvent[] = [];
  const undated: NodeEvent[] = [];
  const sources: Source[] = [];
  const skipped: Skipped[] = [];
  for (const { content, named, streams: logs, texts: assumed } of asAssumed) {
    const texts =
      takenAt === assumedAt ? assumed : readTexts(content, takenAt, recognizerFor(named), logs);
    const streams = [...logs, ...texts.streams];
    if (streams.length === 0 && !content.hasObjectList) {
      skipped.push({ file: content.file, reason: whyUnusable(content), named });
      continue;
    }
    for (const stream of streams) {
      if (stream.key.timebase === 'undated') placeUndated(stream, takenAt);
      for (const observation of stream.observations) {
        observations.push(observation);
        if (!settledLogs.has(stream.name)) undated.push(observation);
      }
    }
    sources.push(describe(content, streams, texts, settings));
  }
  const containerLogs = read.flatMap(({ content }) => content.containerLogs.logs());
  // Beside other evidence a container's log has been used, though it is the source of no fact.
  const unused = skipped.filter(({ reason }) => sources.length === 0 || reason !== CONTAINER_LOG);
  const hasFullTimes = files.some(({ streams }) =>
    streams.some(({ key }) => key.timebase === 'utc'),
  );
  const isAligned = hasFullTimes && ![...settings.values()].every(isOwnZone);
  return {
    observations,
    sources,
    containerLogs,
    skipped: unused,
    logs: settledLogs,
    undated,
    isAligned,
  };
}
