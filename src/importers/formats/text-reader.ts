// Reads one file's lines, whatever mixture of logs and documents they hold.
import { detach } from '../recent.js';
import { isRecord } from '../../events/index.js';
import { PASTE_LINES_MAX, DOCUMENT_DEPTH_MAX, LINE_BYTES_MAX } from '../limits.js';
import { isKubectlCommand, podDescribedBy } from '../objects/describe-command.js';
import { isFurniture, withoutQuoteMarks } from '../wrappers/damage.js';
import { recordsIn } from '../wrappers/envelopes.js';
import { WrappedLine } from '../wrappers/line.js';
import { peel } from '../wrappers/peel.js';
import { notePlainText } from '../wrappers/plain-text.js';
import type { Block, Piece } from './block.js';
import { openCsv } from './csv-block.js';
import { openDescription, startsDescription } from './describe-block.js';
import { LEFTOVER_CHARS_MAX, FileContent } from './file-content.js';
import { JsonBlock, startsJson } from './json-block.js';
import { LogReader } from './log-reader.js';
import { isListOfObjects, kindOfItems, readObject } from './objects.js';
import { isGoCrash, isKubeletTag } from './programs.js';
import { startsYaml, YamlBlock } from './yaml-block.js';

const CRASH = /CrashLoopBackOff|Back-off restarting failed/;
const HOST_ALONE = /^[a-z\d][a-z\d.-]{0,252}$/;

export class TextReader {
  readonly content: FileContent;

  private readonly logs: LogReader;
  private block: Block | undefined;
  /** The start of a line that a container runtime split. */
  private partial: WrappedLine | undefined;
  /** Log viewers copy a record as several lines: its time, perhaps its node, then its text. */
  private heading: WrappedLine | undefined;

  constructor(file: string) {
    this.content = new FileContent(file);
    this.logs = new LogReader(file, this.content.streams, (line) => this.reject(line));
  }

  set isNewestFirst(value: boolean) {
    this.logs.isNewestFirst = value;
  }

  push(whole: string, number: number): void {
    const text = withoutQuoteMarks(whole);
    if (number <= PASTE_LINES_MAX && CRASH.test(text)) this.content.mentionsCrash = true;
    const { containerLogs } = this.content;
    if (containerLogs.take(text, number)) {
      if (containerLogs.isPasted) this.content.addWorkloadLine(text, number);
      return;
    }
    if (this.block) {
      if (this.block.push(text, number)) return;
      this.endBlock();
    }
    const line = new WrappedLine(text, number);
    if (this.readLine(line)) return;
    if (line.json !== undefined) {
      this.readValue({ format: 'json', value: line.json, line: number, lines: 1 }, line);
    } else if (!this.startBlock(text, number)) {
      // What Go's last words are depends on the line before them.
      if (this.readUnknown(line) && !this.block && !isGoCrash(line.text)) notePlainText(line);
    }
  }

  /** Ends what waits only in case more lines follow. */
  flush(): void {
    if (!this.block?.isUnfinished) this.endBlock();
    this.logs.flush();
  }

  end(): void {
    this.endBlock();
    this.content.containerLogs.end();
    if (this.partial) this.readPeeled(this.partial);
    this.partial = undefined;
    this.logs.flush();
    // A last line's text would hold a chunk of the file, and a bundle has thousands of files.
    for (const stream of this.content.streams.all()) {
      stream.lastLine &&= new WrappedLine('', stream.lastLine.number);
    }
  }

  private readLine(line: WrappedLine): boolean {
    peel(line);
    if (!line.isPartial && !this.partial) return this.readPeeled(line);

    const first = this.partial ?? line;
    if (first !== line && first.text.length < LINE_BYTES_MAX)
      first.extend(line.textAt(first.layers.length));
    this.partial = line.isPartial ? first : undefined;
    if (line.isPartial) return true;
    first.isPartial = false;
    if (!this.readLine(first)) this.readUnknown(first);
    return true;
  }

  private readPeeled(line: WrappedLine): boolean {
    if (this.logs.continuesValue(line)) return true;
    if (line.isPlain && !this.heading) {
      this.logs.readContinuation(line);
      return true;
    }
    if (this.heading) {
      line.stamp ??= this.heading.stamp;
      line.node ??= this.heading.node;
    }
    if (!this.logs.read(line)) return false;
    this.heading = undefined;
    this.content.noteWrappers(line);
    if (line.number <= PASTE_LINES_MAX)
      this.content.logLines.set(line.number, detach(line.text.slice(0, LEFTOVER_CHARS_MAX)));
    return true;
  }

  /** Returns true if the line is plain text: no command, heading or the like. */
  private readUnknown(line: WrappedLine): boolean {
    const text = line.text.trim();
    const isCommand = isKubectlCommand(text);
    const described = isCommand ? podDescribedBy(text) : undefined;
    if (isCommand) this.content.addCommand(line.number, described);
    const isAside = text === '' || isCommand || isFurniture(text);
    if (isAside && !line.stamp) this.logs.lastBreak = line.number;
    // Under such a heading of `tail` or minikube, another file begins.
    if (text.startsWith('==> ')) this.logs.flush();
    if (this.content.containerLogs.beginsUnder(text)) {
      this.logs.flush();
    } else if (text === '') {
      if (line.stamp && line.tag === undefined) this.heading = line;
    } else if (this.heading && HOST_ALONE.test(line.whole)) {
      this.heading.node ??= line.whole;
    } else if (described || (isAside && isFurniture(text))) {
      this.logs.flush();
    } else {
      this.logs.readContinuation(line);
      return !isAside && !text.startsWith('==> ');
    }
    return false;
  }

  private reject(line: WrappedLine): void {
    if (!line.stamp) this.logs.lastBreak = line.number;
    const isOtherProgram = line.tag !== undefined && line.stamp && !isKubeletTag(line.tag);
    if (isOtherProgram) this.content.otherLines += 1;
    else if (!this.logs.readLoneMessage(line)) this.content.addLeftover(line.whole, line.number);
  }

  private startBlock(text: string, number: number): boolean {
    this.block = this.openBlock(text, number);
    // In JSON, the next record of an export may continue the entry that is pending.
    if (this.block && !(this.block instanceof JsonBlock)) this.logs.flush();
    return this.block?.push(text, number) ?? false;
  }

  private openBlock(text: string, line: number): Block | undefined {
    const take = (piece: Piece): void => this.readValue(piece);
    if (startsJson(text)) return new JsonBlock(line, take);
    if (startsYaml(text)) return new YamlBlock(line, take);
    if (startsDescription(text)) {
      return openDescription((lines) => this.content.texts.push({ line, lines }));
    }
    return openCsv(text, take);
  }

  private endBlock(): void {
    this.block?.end();
    this.block = undefined;
  }

  /** Reads an API object, a log store's record, or a list of either. */
  private readValue(piece: Piece, peeled?: WrappedLine, depth = 0): void {
    const { value, format } = piece;
    const records = depth < DOCUMENT_DEPTH_MAX ? recordsIn(value) : undefined;
    if (records) {
      if (isListOfObjects(value)) this.content.hasObjectList = true;
      const listHead = isRecord(value) ? kindOfItems(value) : undefined;
      for (const record of records) {
        const item = { format, value: record, line: piece.line, lines: 1, listHead };
        this.readValue(item, undefined, depth + 1);
      }
      return;
    }
    if (readObject(piece, this.content)) return;
    if (piece.asText) {
      piece.asText.forEach((text, index) => this.content.addLeftover(text, piece.line + index));
      return;
    }

    const line = peeled ?? new WrappedLine('', piece.line);
    if (!peeled && isRecord(value)) {
      line.json = value;
      if (format === 'csv') this.content.wrappers.add('csv');
      if (this.readLine(line)) return;
    }
    if (value === undefined) this.content.damagedObjects.push(piece.line);
    if (line.layers.length === 0) this.content.unparsed += piece.lines;
    else if (line.json === undefined) this.readUnknown(line);
    else if (!readObject({ ...piece, value: line.json }, this.content)) this.reject(line);
  }
}
