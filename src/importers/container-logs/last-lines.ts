// Keeps the end of a container's log, however long the log is.
import {
  parseJson,
  isRecord,
  parseTime,
  type ContainerLog,
  type Micros,
} from '../../events/index.js';
import { anyOf } from '../../events/patterns.js';
import { LAST_LINES_MAX, scrubLastLines } from '../../events/scrub.js';
import { detach } from '../recent.js';
import { withoutDamage } from '../wrappers/damage.js';

/** Whose log it is, as far as its source says. */
export type LogOwner = Omit<ContainerLog, 'file' | 'line' | 'output' | 'endedAt'>;

const LINE_CHARS_MAX = 4096;

/** `kubectl logs --prefix`, then `--timestamps` or the CRI's own time, stream and partial mark. */
const PREFIX =
  /^(?:\[pod\/\S{1,320}\] )?(?:(\d{4}-\d\d-\d\dT[\d:]{8}\.\d{1,9}(?:Z|[+-]\d\d:\d\d)) (?:std(?:out|err) ([FP])(?: |$))?)?/;

/** A stack dump comes after the words that say what went wrong, and would crowd them out. */
const STACK_FRAME = anyOf([
  // Go
  /^goroutine \d+ .*\]:$|^created by |^\t\S+\.(?:go|s):\d+|^[\w./-]+\.[\w.*()[\]-]+\(.*\)$|^panic\(\{/,
  /^[re]?[a-z\d]{1,6} +0x[\da-f]+$/,
  // Java, .NET and Node.js
  /^\s+(?:at \S|\.{3} \d+ (?:more|common frames))/,
  // Python, Ruby and Rust
  /^\s+File ".*", line \d+|^\s+[~^]+$|^\s+from \S+:\d+:in |^\s+\d+: +(?:0x|<?\w+::)/,
]);

interface LogRecord {
  readonly text: string;
  readonly time: string | undefined;
  readonly isPartial: boolean;
}

function recordOf(line: string): LogRecord {
  const docker = line.startsWith('{"log":') ? parseJson(line) : undefined;
  if (isRecord(docker) && typeof docker.log === 'string') {
    const time = typeof docker.time === 'string' ? docker.time : undefined;
    return { text: docker.log.trimEnd(), time, isPartial: !docker.log.endsWith('\n') };
  }
  const [prefix = '', time, mark] = PREFIX.exec(line) ?? [];
  return { text: line.slice(prefix.length), time, isPartial: mark === 'P' };
}

export class LastLines {
  private lines: string[] = [];
  private lastNumber = 0;
  private lastTime: string | undefined;
  private isContinued = false;

  constructor(
    private readonly owner: LogOwner,
    private readonly file: string,
  ) {}

  push(line: string, number: number): void {
    const record = recordOf(line);
    const start = this.isContinued ? (this.lines.pop() ?? '') : '';
    const text = (start + record.text).slice(0, LINE_CHARS_MAX);
    const isKept = text.trim() !== '' && !STACK_FRAME.test(text);
    this.isContinued = isKept && record.isPartial;
    this.lastTime = record.time ?? this.lastTime;
    if (!isKept) return;
    if (this.lines.push(text) > LAST_LINES_MAX) this.lines.shift();
    this.lastNumber = number;
  }

  /** Lets go of the text that the lines were cut from. */
  end(): void {
    this.lines = this.lines.map(detach);
    this.lastTime &&= detach(this.lastTime);
  }

  toLog(): ContainerLog | undefined {
    const output = scrubLastLines(this.lines);
    if (output === '' || NO_LOG.test(output)) return undefined;
    const endedAt: Micros | undefined = parseTime(this.lastTime ?? '');
    return { ...this.owner, file: this.file, line: this.lastNumber, output, endedAt };
  }
}

/** What kubectl and the kubelet print in place of a log that they cannot give. */
const NO_LOG =
  /^(?:Defaulted container .*\n)?(?:Error from server\b|error: a container name must|Request log error: |unable to retrieve container logs|failed to try resolving symlinks).*$/;

/**
 * The last lines of a container's log, for the `containerLogs` of some evidence. `source` names
 * where the text came from, as a file's name would. Undefined if the log says nothing.
 */
export function containerLog(
  owner: LogOwner,
  source: string,
  text: string,
): ContainerLog | undefined {
  const last = new LastLines(owner, source);
  for (const [index, line] of withoutDamage(text).split('\n').entries()) last.push(line, index + 1);
  return last.toLog();
}
