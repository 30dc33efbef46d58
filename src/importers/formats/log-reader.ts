// Turns peeled lines into log entries, and hands each to the message tables.
import { MESSAGE_CHARS_MAX } from '../limits.js';
import { isKubeletFailure, translateEntry } from '../messages/index.js';
import { reasonOfMessage } from '../objects/event-messages.js';
import { withoutFrame } from '../wrappers/damage.js';
import { isRecord, MILLISECOND, type Micros, type Component } from '../../events/index.js';
import { LocalClock } from '../clock/local-clock.js';
import { readTimeField } from '../clock/stamps.js';
import { instantOf, type WrittenTime, type Wall } from '../clock/wall.js';
import type { LogEntry } from '../entry.js';
import { intern } from '../recent.js';
import type { WrappedLine } from '../wrappers/line.js';
import { headerlessKlog, KlogMessage, klogCaller, klogLevel, klogPid, klogWall } from './klog.js';
import { parseLogfmt } from './logfmt.js';
import {
  isGoCrash,
  isK3sTag,
  isKubeletCaller,
  isKubeletsLastWord,
  isKubeletTag,
  isOomReport,
  isOtherCaller,
  isUnitStatus,
  logrusProgramOf,
  type LogrusProgram,
} from './programs.js';
import type { Stream, Streams, Timebase } from './stream.js';

type Fields = Readonly<Record<string, unknown>>;

interface Time {
  readonly timebase: Timebase;
  readonly at: number;
}

/** A node's two clocks without a year: the kubelet's own, and that of the syslog around it. */
interface NodeClocks {
  readonly klog: LocalClock;
  readonly syslog: LocalClock;
  /** When the node booted, by the klog clock. */
  boot?: Micros;
}

const LEVELS = new Map<unknown, LogEntry['level']>([
  ['trace', 'debug'],
  ['debug', 'debug'],
  ['info', 'info'],
  ['warn', 'warning'],
  ['warning', 'warning'],
]);

/** Lines of a newest-first log that wait for the header which they continue. */
const ORPHAN_LINES_MAX = 200;

/** After fewer of the kubelet's lines, a panic may be a container's that was pasted below them. */
const OWN_FILE_LINES_MIN = 50;

/** journalctl indents the rest of a message, such as an OOM kill's statistics, past its header. */
const JOURNAL_INDENT = /^ {20}/;

export class LogReader {
  isNewestFirst = false;
  /** The last line that was no program's, such as a prompt between two excerpts. */
  lastBreak = 0;

  private readonly clocks = new Map<string | undefined, NodeClocks>();
  private readonly programByTag = new Map<string | undefined, LogrusProgram>();
  private pending: { message: KlogMessage; stream: Stream; at: number } | undefined;
  private orphans: WrappedLine[] = [];
  /** The last line of the kernel's or systemd's latest message. */
  private systemMessageEnd: number | undefined;

  constructor(
    private readonly file: string,
    private readonly streams: Streams,
    /** Takes a line that turned out to be no part of any entry. */
    private readonly reject: (line: WrappedLine) => void,
  ) {}

  /** Whether the line lies inside a multi-line value, which may quote anything. */
  continuesValue(line: WrappedLine): boolean {
    return this.pending?.message.appendToValue(line) ?? false;
  }

  /** Reads a line that starts an entry. Returns false if it is in no log format. */
  read(line: WrappedLine): boolean {
    const wall = klogWall(line.text);
    if (wall !== undefined) return this.readKlog(line, wall);
    if (line.text.startsWith('time="')) return this.readLogrus(line, parseLogfmt(line.text));
    if (isRecord(line.json)) {
      // etcd's lines have `ts` too, but klog never writes a `level`.
      return 'ts' in line.json && !('level' in line.json)
        ? this.readKlogJson(line, line.json)
        : this.readLogrus(line, line.json);
    }
    if (line.tag === 'kernel' || line.tag === 'systemd') return this.readSystem(line, line.tag);
    if (isOomReport(line.text)) return this.readSystem(line, 'kernel');
    if (line.text.startsWith('level=')) return this.readLogrus(line, parseLogfmt(line.text));
    if (isUnitStatus(line.text)) return this.readSystem(line, 'systemd');
    if (this.readBareCrash(line)) return true;
    const isFatal = isKubeletsLastWord(line.text, line.tag);
    const { caller = '', message = isFatal ? line.text : undefined } =
      headerlessKlog(line.text) ?? {};
    return message !== undefined && this.readHeaderless(line, message, caller, isFatal);
  }

  /** In a kubelet's own file, Go's last words have no tag, and only the time of the line before. */
  private readBareCrash(line: WrappedLine): boolean {
    if (!this.pending || line.tag !== undefined || !isGoCrash(line.text)) return false;
    const { message, stream, at } = this.pending;
    const isOwnFile = stream.identity === 'confirmed' && stream.lines >= OWN_FILE_LINES_MIN;
    if (!isOwnFile || message.first.tag !== undefined || message.first.number !== line.number - 1) {
      return false;
    }
    this.translatePending();
    this.translate(stream, line, at, 'fatal', line.text);
    return true;
  }

  /** Takes a line that starts no entry, and so may be the rest of one. */
  readContinuation(line: WrappedLine): void {
    const message = this.pending?.message;
    if (this.systemMessageEnd === line.number - 1 && JOURNAL_INDENT.test(line.whole)) {
      this.systemMessageEnd = line.number;
    } else if (!this.isNewestFirst || message?.isIndentedUnder(line)) {
      if (!message?.append(line)) this.reject(line);
    } else if (this.orphans.length < ORPHAN_LINES_MAX) {
      this.orphans.push(line);
    } else {
      this.reject(line);
    }
  }

  /** Ends the entry that was waiting for more lines. */
  flush(): void {
    this.translatePending();
    for (const line of this.orphans.splice(0)) this.reject(line);
  }

  private translatePending(): void {
    if (!this.pending) return;
    const { message, stream, at } = this.pending;
    this.pending = undefined;
    const { first, text } = message;
    if (stream.key.timebase instanceof LocalClock) {
      stream.key.timebase.search(at, text, first.number);
    }
    this.translate(stream, first, at, klogLevel(first.text, stream.identity === 'confirmed'), text);
  }

  private readKlog(line: WrappedLine, wall: Wall): boolean {
    this.translatePending();
    const clocks = this.clocksOf(line);
    const at = clocks.klog.read(wall, line.stamp);
    if (line.uptime !== undefined) clocks.boot = at - line.uptime;
    if (line.stamp) {
      clocks.klog.compare(at, line.stamp, line.number);
      if (line.stamp.offset === undefined) this.pair(clocks, at, line.stamp);
    }
    const stream = this.streamOf(line, 'kubelet', 'klog', clocks.klog);
    if (stream.identity !== 'confirmed') identifyKubelet(stream, klogCaller(line.text));

    const message = new KlogMessage(line);
    this.pending = { message, stream, at };
    for (let orphan = this.orphans.pop(); orphan; orphan = this.orphans.pop()) {
      if (!message.append(orphan)) this.reject(orphan);
    }
    return true;
  }

  /** Reads a line in no format if it is a kubelet's report of a failure, copied without its header. */
  readLoneMessage(line: WrappedLine): boolean {
    const message = withoutFrame(line.text.slice(0, MESSAGE_CHARS_MAX));
    const isKubelets = isKubeletFailure(message) && reasonOfMessage(message) === undefined;
    return isKubelets && this.readHeaderless(line, message, '');
  }

  private readHeaderless(
    line: WrappedLine,
    message: string,
    caller: string,
    isFatal = false,
  ): boolean {
    const { timebase, at } = this.timeOf(line);
    const stream = this.streamOf(line, 'kubelet', 'klog', timebase);
    if (stream.identity !== 'confirmed') identifyKubelet(stream, caller);
    this.translate(stream, line, at, isFatal ? 'fatal' : 'warning', message);
    return true;
  }

  private pair({ klog, syslog }: NodeClocks, at: number, stamp: WrittenTime): void {
    klog.pairWith(syslog, at - syslog.read(stamp.wall, stamp));
  }

  private readKlogJson(line: WrappedLine, fields: Fields): boolean {
    const { ts, msg, caller } = fields;
    const at = this.instantIn(line, readTimeField(ts));
    if (at === undefined || typeof msg !== 'string') return false;
    const stream = this.streamOf(line, 'kubelet', 'klog-json', 'utc');
    if (stream.identity !== 'confirmed') identifyKubelet(stream, String(caller));
    this.translate(stream, line, at, 'v' in fields ? 'info' : 'error', msg.trimEnd(), fields);
    return true;
  }

  private readLogrus(line: WrappedLine, fields: Fields): boolean {
    const { time, ts, level, msg } = fields;
    const reading = readTimeField(time ?? ts);
    const instant = this.instantIn(line, reading);
    const when = instant === undefined ? this.timeOf(line) : { timebase: UTC, at: instant };
    if (typeof msg !== 'string' || typeof level !== 'string') return false;

    const shown = logrusProgramOf(line.tag, msg, fields);
    if (shown) this.programByTag.set(line.tag, shown);
    const program = shown ?? this.programByTag.get(line.tag) ?? 'containerd';
    const format = line.json === undefined ? 'logfmt' : 'logrus-json';
    const stream = this.streamOf(line, program, format, when.timebase);
    if (shown) stream.identity = 'confirmed';
    stream.offset = reading?.offset;
    const isFatal = program === 'k3s' && (level === 'fatal' || level === 'panic');
    this.translate(
      stream,
      line,
      when.at,
      LEVELS.get(level) ?? (isFatal ? 'fatal' : 'error'),
      msg,
      fields,
    );
    return true;
  }

  private readSystem(line: WrappedLine, program: 'kernel' | 'systemd'): boolean {
    const when = this.timeOf(line);
    const stream = this.streamOf(line, program, program, when.timebase);
    this.translate(stream, line, when.at, 'info', line.text);
    this.systemMessageEnd = line.number;
    return true;
  }

  /** A program's own full time, which also tells the year and zone of the syslog around it. */
  private instantIn(line: WrappedLine, reading: WrittenTime | undefined): Micros | undefined {
    if (!reading) return undefined;
    if (line.stamp && line.stamp.offset === undefined) {
      const { syslog } = this.clocksOf(line);
      syslog.compare(syslog.read(line.stamp.wall, reading), reading, line.number, 'later');
    }
    return instantOf(reading);
  }

  /** The time of a line that has none but its wrapper's. */
  private timeOf(line: WrappedLine): Time {
    const { stamp, uptime } = line;
    const instant = stamp && instantOf(stamp);
    if (instant !== undefined) return { timebase: UTC, at: instant };
    const { klog, syslog, boot } = this.clocksOf(line);
    if (stamp) {
      const at = syslog.read(stamp.wall, stamp);
      syslog.compare(at, stamp, line.number);
      return { timebase: syslog, at };
    }
    // All that is known of lines with no time at all is their order.
    if (uptime === undefined) return { timebase: 'undated', at: line.number * MILLISECOND };
    return boot === undefined
      ? { timebase: 'undated', at: uptime }
      : { timebase: klog, at: boot + uptime };
  }

  private clocksOf({ node }: WrappedLine): NodeClocks {
    let clocks = this.clocks.get(node);
    if (!clocks) {
      clocks = { klog: new LocalClock('klog'), syslog: new LocalClock('syslog') };
      this.clocks.set(node, clocks);
    }
    return clocks;
  }

  private streamOf(
    line: WrappedLine,
    program: Component,
    format: string,
    timebase: Timebase,
  ): Stream {
    const node = line.node && intern(line.node);
    const stream = this.streams.for({ program, format, tag: line.tag, node, timebase });
    stream.firstPid ??= line.pid;
    stream.lastPid = line.pid;
    return stream;
  }

  /** Whether one process wrote both lines, and nobody has cut anything out between them. */
  private goesOn(previous: WrappedLine | undefined, line: WrappedLine): boolean {
    if (!previous || previous.number < this.lastBreak) return false;
    return previous.pid === line.pid && klogPid(previous.text) === klogPid(line.text);
  }

  private translate(
    stream: Stream,
    wrapped: WrappedLine,
    at: number,
    level: LogEntry['level'],
    message: string,
    fields?: Fields,
  ): void {
    const { number: line } = wrapped;
    stream.lines += 1;
    stream.cover(at, line);
    stream.order.note(
      at,
      line,
      stream.order.jumpsBack(at) && this.goesOn(stream.lastLine, wrapped),
    );
    stream.lastLine = wrapped;
    const { program, node } = stream.key;
    const entry = { file: this.file, line, node, program, at, level, message, fields };
    if (translateEntry(entry, stream.emit, stream.memory)) stream.hasKnownMessage = true;
  }
}

const UTC: Timebase = 'utc';

function identifyKubelet(stream: Stream, caller: string): void {
  const { tag = '' } = stream.key;
  if (isKubeletTag(tag) || isK3sTag(tag) || isKubeletCaller(caller)) stream.identity = 'confirmed';
  else if (isOtherCaller(caller)) stream.identity = 'doubted';
}
