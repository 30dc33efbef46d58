// What journals, collectors and shell tools put in front of a line.
import { SECOND } from '../../events/index.js';
import { readDated, readSyslog, readTimeField } from '../clock/stamps.js';
import { repeatedStart } from '../recent.js';
import { e2eEvent } from './e2e-events.js';
import { prefix, type WrappedLine, type Wrapper } from './line.js';
import { logrusVariant } from './logrus.js';

const KLOG_HEADER = String.raw`[IWEF]\d{4} \d\d:\d\d:\d\d`;
const RECORD = String.raw`${KLOG_HEADER}|time="\d{4}-|level=\w{4,7} msg=|\{"(?:ts|level)":`;
const STAMP = String.raw`[^\s:-]{2,10} {1,2}\d\d? \d\d:|\d{4}-\d\d-\d\d[T ]|\[ *\d`;

function afterGap(text: string, length: number): string | undefined {
  const next = text.charAt(length);
  if (next === '' || next === ' ' || next === '\t') return text.slice(length + 1);
  const gap = /^(?:: |, ?)/.exec(text.slice(length, length + 2));
  return gap ? text.slice(length + gap[0].length) : undefined;
}

const timestamp: Wrapper = {
  name: 'timestamp',
  peel(line) {
    const stamp = readDated(line.text);
    const inside = stamp && afterGap(line.text, stamp.length);
    if (inside !== undefined) line.stampWith(stamp);
    return inside;
  },
};

const KLOG_MONTH = /[IWEF](\d\d)\d\d \d\d:/;
const UNKNOWN_MONTH = /^\p{L}[\p{L}\p{M}.]{1,9} {1,2}\d/u;

const syslogTime: Wrapper = {
  name: 'timestamp',
  peel(line) {
    const { text } = line;
    const stamp =
      readSyslog(text) ??
      (UNKNOWN_MONTH.test(text) ? readSyslog(text, Number(KLOG_MONTH.exec(text)?.[1])) : undefined);
    const inside = stamp && afterGap(text, stamp.length);
    if (inside !== undefined) line.stampWith(stamp);
    return inside;
  },
};

/** `journalctl -o short-unix`, and Grafana's text download. */
const epochTime = prefix('timestamp', /^(1\d{9}(?:\.\d{1,9}|\d{3,9}))[ \t]/, (line, match) => {
  line.stampWith(readTimeField(match[1]));
});

/** Who wrote a line, by a header of that length. */
interface Writer extends Pick<WrappedLine, 'node' | 'tag' | 'pid'> {
  readonly length: number;
}

function writerIn([header, host = '', tag, pid]: RegExpExecArray): Writer {
  // RFC 5424 writes a dash for no host, and people blank theirs out with dots.
  return { node: /\w/.test(host) ? host : undefined, tag, pid, length: header.length };
}

function identify(line: WrappedLine, { node, tag, pid }: Writer): void {
  line.node = node ?? line.node;
  line.tag = tag;
  line.pid = pid;
}

const HOST = String.raw`([\w.-]{1,253})`;
const TAG = String.raw`([\w./@()-]{1,128})`;
// BusyBox and OpenWrt put the facility and level between the host and the tag.
const FACILITY = String.raw`(?:(?:daemon|kern|user|local\d)\.[a-z]{3,7} )?`;

const syslogHeader = repeatedStart(
  new RegExp(String.raw`^(?:${HOST} )??${FACILITY}${TAG}(?:\[(\d+)\])?:`),
  writerIn,
);

const syslog: Wrapper = {
  name: 'syslog',
  peel(line) {
    const writer = syslogHeader(line.text);
    if (!writer || (line.text[writer.length] ?? ' ') !== ' ') return undefined;
    identify(line, writer);
    return line.text.slice(writer.length + 1);
  },
};

const identifying = (name: string, source: string): Wrapper =>
  prefix(name, new RegExp(source), (line, match) => identify(line, writerIn(match)));

const untimedHeader = identifying(
  'syslog',
  String.raw`^(?:${HOST} )?(?=\S{1,128}\[\d+\]: |(?:kernel|kubelet|containerd|crio): (?!exit status ))${TAG}(?:\[(\d+)\])?: `,
);

/** With no time in front, only a PID or a well-known name tells a tag from a message's own colon. */
const syslogWithoutTime: Wrapper = {
  name: 'syslog',
  // In `Stopped kubelet: The Kubernetes Node Agent.`, the verb is no host.
  peel: (line) => (line.tag === 'systemd' ? undefined : untimedHeader.peel(line)),
};

const rfc5424 = identifying(
  'rfc5424',
  String.raw`^${HOST} ${TAG} (\d+|-) \S{1,32} (?:-|(?:\[[^\]]{1,2048}\]){1,16})(?: {1,2}|$)`,
);

const syslogPriority = prefix('syslog', /^<\d{1,3}>(?:1 )?/);

const criLog = prefix('cri-log', /^std(?:out|err) ([FP])(?: |$)/, (line, match) => {
  line.isPartial = match[1] === 'P';
});

const LOKI_NODE = /\b(?:node|node_name|nodename|hostname|host)="([^"]+)"/;
const LOKI_TAG = /\b(?:unit|syslog_identifier|container)="([^"]+)"/;

const lokiLabels = prefix('loki', /^\{(?:\w+="[^"]{0,512}"(?:, )?){0,64}\} +/, (line, [labels]) => {
  line.node = LOKI_NODE.exec(labels)?.[1];
  line.tag = LOKI_TAG.exec(labels)?.[1];
});

/** `journalctl -o short-monotonic`, `dmesg`, and the kernel's lines in syslog. */
export const uptime = prefix('dmesg', /^\[ {0,8}(\d{1,10}\.\d{6})\] ?/, (line, match) => {
  line.uptime = Math.round(Number(match[1]) * SECOND);
  if (!/^\S{1,253} (?:\S{1,128}\[\d+\]|kernel): /.test(line.text.slice(match[0].length))) {
    line.tag ??= 'kernel';
  }
});

/** `dmesg -T`. */
const dmesgDate = prefix(
  'dmesg',
  /^\[\S{1,10} (\S{2,10} {1,2}\d\d?) (\d\d:\d\d:\d\d) (\d{4})\] /,
  (line, [, date, clock, year]) => {
    line.stampWith(readSyslog(`${date} ${year} ${clock}`));
    line.tag ??= 'kernel';
  },
);

/** `dmesg --time-format iso`, which alone puts a comma before six digits and a zone. */
const dmesgIso = prefix('dmesg', /^([\d-]{10}T[\d:]{8},\d{6}[+-][\d:]{4,5}) /, (line, match) => {
  line.stampWith(readDated(match[1] ?? ''));
  line.tag ??= 'kernel';
});

const talosNode = prefix(
  'talos',
  /^(\d{1,3}(?:\.\d{1,3}){3}|[\da-f]{1,4}:[\da-f:]{2,36}|[\w.-]{1,253}(?=: (?:\{"|kern: |user: ))): /,
  (line, match) => {
    line.node = match[1];
  },
);

/** `talosctl dmesg`. Talos writes its own messages to the kernel's buffer too. */
const talosKernel = prefix(
  'talos-dmesg',
  /^(?:(?:kern|user): {1,8}\w+: \[([^\]]{20,40})\]: |(?=\[talos\] ))/,
  (line, match) => {
    line.stampWith(readDated(match[1] ?? ''));
    line.tag = 'kernel';
  },
);

/** `grep -n`, `grep -Hn` and `cat -n`. */
const lineNumber = prefix('grep', /^(?:(?:[^\s:]{1,512}:)?\d{1,10}:| {0,6}\d{1,9}\t)/);

/** `grep -H`, and the lines of context around a match. */
const fileName: Wrapper = {
  ...prefix('grep', new RegExp(String.raw`^\S{1,512}?[:-](?=${RECORD}|${STAMP}|\{")`)),
  needsRecord: true,
};

const LEADING_MARKS = new RegExp(String.raw`^[ \t\x60*-]{1,16}(?=${RECORD}|${STAMP})`);

/** Indentation, a bullet, or the marks around inline code and bold text. */
const markdown: Wrapper = {
  name: 'markdown',
  needsRecord: true,
  peel({ text }) {
    const marks = LEADING_MARKS.exec(text)?.[0];
    const inside = marks === undefined ? undefined : text.slice(marks.length);
    return marks?.trim() ? inside?.replace(/(?:`|\*\*){1,3}\s{0,8}$/, '') : inside;
  },
};

const PREFIX_CHARS_MAX = 512;
const RECORD_START = new RegExp(
  String.raw`${KLOG_HEADER}\.\d{6} +\d+ |time="[^"]{20,40}" level=|\{"ts":1`,
);

/** The last resort: whatever stands before something that can only be the start of a record. */
const unknownPrefix: Wrapper = {
  name: 'prefix',
  needsRecord: true,
  peel({ text }) {
    const start = text.slice(0, PREFIX_CHARS_MAX).search(RECORD_START);
    return start > 0 ? text.slice(start) : undefined;
  },
};

const ANYWHERE: readonly Wrapper[] = [
  dmesgIso,
  timestamp,
  syslogTime,
  epochTime,
  syslogPriority,
  uptime,
  dmesgDate,
  syslogWithoutTime,
  talosKernel,
  talosNode,
  logrusVariant,
  lineNumber,
  fileName,
  markdown,
  unknownPrefix,
];

/** In the order in which they are tried. */
export const PREFIXES: readonly Wrapper[] = [e2eEvent, ...ANYWHERE];

export const AFTER_TIMESTAMP: readonly Wrapper[] = [
  e2eEvent,
  syslog,
  criLog,
  rfc5424,
  lokiLabels,
  ...ANYWHERE,
];
