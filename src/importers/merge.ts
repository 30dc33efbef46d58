// Reads long logs side by side, always the one that is furthest behind, and hands their
// observations over as time passes them. So only a few thousand of each are held at once.
import { speaksForApi, type Micros, type NodeEvent } from '../events/index.js';
import { surveyLogs, type Assembly, type AssemblyOptions, type LogSurvey } from './assemble.js';
import type { EvidenceBatch } from './entry.js';
import { InputFiles, type Pace, type InputReading } from './files/collection.js';
import { InputCursor } from './files/cursor.js';
import type { Listed } from './files/walk.js';
import type { FileContent } from './formats/file-content.js';
import type { Stream } from './formats/stream.js';
import { HandOver } from './hand-over.js';

/** In observations. Tests make them small, so that a short log streams. */
export interface BatchSizes {
  /** Inputs with no more than this are read whole. */
  readonly whole: number;
  /** What a log that has to wait its turn is first read for, to learn when it begins. */
  readonly head: number;
  readonly batch: number;
}

export const BATCH_SIZES: BatchSizes = { whole: 20_000, head: 500, batch: 1000 };

/** Each batch describes every file anew, which a large bundle must not do too often. */
const BATCH_PER_FILE = 10;

const heldIn = ({ streams }: FileContent): number =>
  streams.all().reduce((sum, { observations }) => sum + observations.length, 0);

/** API objects tell of the past in no order. */
const isInOrder = ({ streams, wrappers }: FileContent): boolean =>
  !wrappers.has('newest-first') && !streams.all().some(({ key }) => speaksForApi(key.program));

/** One reading of the inputs, from their first bytes. */
export class LogMerge implements Pace {
  readonly inputs: InputFiles;
  readonly cursors: InputCursor[] = [];
  /** While this is false, no file is ever full. */
  mayPause = true;

  private readonly quotas = new Map<FileContent, number>();
  private readonly handOver: HandOver;

  constructor(
    private readonly options: AssemblyOptions & { readonly withDigests?: boolean | undefined },
    private readonly sizes = BATCH_SIZES,
    /** What an earlier reading to the end has shown. Without it, what has been read must do. */
    private readonly known?: Assembly,
  ) {
    this.inputs = new InputFiles(options.withDigests);
    this.handOver = new HandOver(known !== undefined);
  }

  get isPaused(): boolean {
    return this.cursors.some(({ pausedAt }) => pausedAt);
  }

  get hasHandedOver(): boolean {
    return this.handOver.hasBegun;
  }

  /** Reads an input to its end, or as far as there is room for. */
  open(input: Listed, onRead: (bytes: number) => void): Promise<void> {
    return this.add(new InputCursor(this.inputs.read(input, onRead, this)));
  }

  async add(cursor: InputCursor): Promise<void> {
    await cursor.advance();
    if (!cursor.hasEnded) this.cursors.push(cursor);
  }

  adopt(reading: InputReading, content: FileContent): void {
    this.cursors.push(new InputCursor(reading, content));
  }

  isFull(content: FileContent): boolean {
    const held = heldIn(content);
    if (!this.mayPause || held < (this.quotas.get(content) ?? this.sizes.head)) return false;
    if (!isInOrder(content)) return false;
    if (this.quotas.size > 0) return true;
    return (
      this.inputs.files.reduce((sum, file) => sum + heldIn(file.content), 0) > this.sizes.whole
    );
  }

  /** Hands over what no file can still precede, and reads on in the file that is furthest behind. */
  async step(take: (batch: EvidenceBatch) => void): Promise<void> {
    const { files, open } = this.inputs;
    const survey = this.known ?? surveyLogs(files, this.options);
    const [behind] = this.cursors
      .flatMap((cursor) =>
        cursor.pausedAt ? { cursor, at: reachOf(cursor.pausedAt, survey) } : [],
      )
      .sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
    if (!behind) return;
    const unfinished = new Set([...open].map(({ content }) => content));
    const observations = this.take(survey, (file) => (unfinished.has(file) ? behind.at : Infinity));
    take({ observations, sources: survey.sources, readUntil: behind.at });
    await this.readOn(behind.cursor);
  }

  /** Reads to the end only to learn of the logs' clocks, keeping what `isKept` picks. */
  async skim(isKept: (event: NodeEvent, stream: Stream) => boolean): Promise<void> {
    for (const cursor of this.cursors) {
      while (cursor.pausedAt) {
        for (const stream of cursor.pausedAt.streams.all()) {
          if (stream.key.timebase !== 'undated') stream.take((event) => !isKept(event, stream));
        }
        await this.readOn(cursor);
      }
    }
  }

  /** The evidence, less the observations that have been handed over. */
  rest(): Assembly {
    const { files } = this.inputs;
    if (this.known) {
      this.handOver.checkEnd(files, this.known);
      return { ...this.known, observations: this.take(this.known, () => Infinity) };
    }
    const evidence = this.inputs.toEvidence(this.options);
    this.handOver.checkEnd(files, evidence);
    return evidence;
  }

  close(): void {
    for (const cursor of this.cursors) cursor.close();
    this.inputs.close();
  }

  private take(survey: LogSurvey, until: (content: FileContent) => Micros): NodeEvent[] {
    const undated = this.hasHandedOver ? [] : (this.known?.undated ?? []);
    return this.handOver.take(this.inputs.files, survey, until).concat(undated);
  }

  private readOn(cursor: InputCursor): Promise<void> {
    const { pausedAt } = cursor;
    if (pausedAt) {
      const batch = Math.max(this.sizes.batch, BATCH_PER_FILE * this.inputs.files.length);
      // What could not be handed over at least doubles, so that it is not gone through too often.
      const held = heldIn(pausedAt);
      this.quotas.set(pausedAt, held + Math.max(batch, held));
    }
    return cursor.advance();
  }
}

/** The time that a file has been read up to. One that has shown no dated log could hold any time. */
function reachOf(content: FileContent, { logs }: LogSurvey): Micros {
  const times = content.streams.all().flatMap((stream) => {
    const last = stream.order.ends.at(-1);
    return (last && logs.get(stream.name)?.toInstant(last.time, last.line)) ?? [];
  });
  return Math.max(...times);
}
