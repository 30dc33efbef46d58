import type { PodRef } from '../../events/index.js';
import { ContainerLogReader } from '../container-logs/reader.js';
import { UNRELATED_LINES_MAX } from '../limits.js';
import { detach } from '../recent.js';
import type { WrappedLine } from '../wrappers/line.js';
import type { Piece } from './block.js';
import { Streams } from './stream.js';

/** Lines with no clock of their own, which wait until the time of the other evidence is known. */
export interface UndatedText {
  readonly line: number;
  readonly lines: readonly string[];
  /** The pod that the command above the lines asked about. */
  readonly pod?: PodRef | undefined;
}

export const LEFTOVER_CHARS_MAX = 4096;

/** What was found in one file, before its times are settled. */
export class FileContent {
  readonly streams = new Streams();
  readonly texts: UndatedText[] = [];
  /** Pods, or parts of them, whose status has no time in it. They wait likewise. */
  readonly statuses: Piece[] = [];
  /** Lines in no log format, by number. Together they may yet prove to be a table or a listing. */
  readonly leftovers = new Map<number, string>();
  /** Pasted kubectl commands by line, each with the pod that it describes. */
  readonly commands = new Map<number, Pick<UndatedText, 'pod'>>();
  /** The first lines in a log format. If they prove to be another program's, they are loose text. */
  readonly logLines = new Map<number, string>();
  /** The file speaks of CrashLoopBackOff, so its loose lines may be what a container wrote. */
  mentionsCrash = false;
  readonly wrappers = new Set<string>();
  readonly notes: string[] = [];
  /** The first lines of JSON and YAML documents that could not be parsed. */
  readonly damagedObjects: number[] = [];
  lines = 0;
  unparsed = 0;
  /** Why reading stopped before the end. */
  fault: string | undefined;
  /** Of all its bytes, if it was asked for and they were all read. */
  digest: { readonly sha256: string; readonly bytes: number } | undefined;
  /** Lines that were understood, and are about something else. */
  otherLines = 0;
  /** A list of API objects is evidence even when it is empty. */
  hasObjectList = false;
  hasOverlongLine = false;

  readonly containerLogs: ContainerLogReader;
  /** The leftovers that a workload wrote. */
  readonly workloadLines = new Set<number>();

  constructor(readonly file: string) {
    this.containerLogs = new ContainerLogReader(file);
  }

  noteWrappers({ layers }: WrappedLine): void {
    for (const { wrapper } of layers) this.wrappers.add(wrapper.name);
  }

  addCommand(line: number, pod: PodRef | undefined): void {
    if (this.commands.size < UNRELATED_LINES_MAX) this.commands.set(line, { pod });
  }

  /** Returns false if there is no room for it. */
  addStatus(piece: Piece): boolean {
    if (this.statuses.length >= UNRELATED_LINES_MAX) return false;
    this.statuses.push(piece);
    return true;
  }

  /** A pasted log may hold a known error, which is worth a finding even with nothing else. */
  addWorkloadLine(text: string, line: number): void {
    if (this.leftovers.size >= UNRELATED_LINES_MAX) return;
    this.workloadLines.add(line);
    this.leftovers.set(line, detach(text.slice(0, LEFTOVER_CHARS_MAX)));
  }

  addLeftover(text: string, line: number): void {
    this.unparsed += 1;
    if (this.leftovers.size >= UNRELATED_LINES_MAX) return;
    this.leftovers.set(line, detach(text.slice(0, LEFTOVER_CHARS_MAX)));
  }
}
