// The seam between reading files and understanding what they say.
import type { Micros, NodeEvent, Component, ContainerLog, Source } from '../events/index.js';

export interface Place {
  readonly file: string;
  /** Counts from 1 in the decompressed file. */
  readonly line: number;
  readonly node?: string;
}

/** One log message, out of its wrappers, with its header read and its continuation lines joined. */
export interface Message {
  readonly program: Component;
  /** `fatal` is kept for a line with which the kubelet, or the process that holds it, ends. */
  readonly level: 'debug' | 'info' | 'warning' | 'error' | 'fatal';
  /**
   * For klog text and the kernel, everything after the header, key-value pairs included. For JSON
   * and logfmt, the `msg` alone, unquoted.
   */
  readonly message: string;
  /** For JSON and logfmt, the other keys. Absent for klog text. */
  readonly fields?: Readonly<Record<string, unknown>>;
}

export interface LogEntry extends Message, Place {
  readonly at: Micros;
}

/** Takes an observation: a fact that holds only what its line said, and has an origin. */
export type Emit = (observation: NodeEvent) => void;

/** Everything read from a set of inputs, in no particular order. */
export interface Evidence {
  readonly observations: readonly NodeEvent[];
  readonly sources: readonly Source[];
  readonly containerLogs?: readonly ContainerLog[];
}

/** The next observations of a long input, with its sources as far as they are known. */
export interface EvidenceBatch extends Evidence {
  /** Every observation before this time has now been given, unless the input is out of order. */
  readonly readUntil: Micros;
}

/** A later line has changed the meaning of what was let go, so the input must be read again. */
export class Misread extends Error {
  /** Knowing every log's clock and writer beforehand would have been enough. Otherwise it must be held whole. */
  constructor(readonly lacksSurvey = false) {
    super();
  }
}
