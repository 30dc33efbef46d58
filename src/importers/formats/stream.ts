import type { Micros, NodeEvent, Component } from '../../events/index.js';
import type { LocalClock } from '../clock/local-clock.js';
import { StampOrder, type LineTime } from '../clock/steps.js';
import type { Emit } from '../entry.js';
import { newMemory } from '../messages/index.js';
import { noteWriter } from './writer-signs.js';
import type { WrappedLine } from '../wrappers/line.js';

/** Times are instants, readings of a clock that is yet to be settled, or count from an unknown start. */
export type Timebase = 'utc' | 'undated' | LocalClock;

export interface StreamKey {
  readonly program: Component;
  readonly format: string;
  readonly tag?: string | undefined;
  readonly node?: string | undefined;
  readonly timebase: Timebase;
}

/** What one program said in one file about one node. */
export class Stream {
  /** Those that have not been taken yet. */
  observations: NodeEvent[] = [];
  /** Each observation's time as it was read, since settling overwrites it. */
  times: number[] = [];
  /** The last line whose observations have been taken. */
  lastTaken: LineTime | undefined;
  /** What its observations have shown of their writer, taken ones included. */
  readonly shows = { facts: false, onePod: false, kubelet: false };
  readonly memory = newMemory();
  readonly order = new StampOrder();
  lines = 0;
  /** Whether the message tables knew any line, if only as routine. */
  hasKnownMessage = false;
  earliest: LineTime = { time: Infinity, line: 0 };
  readonly latest = { time: -Infinity, line: 0 };
  /** Whether anything showed that the lines are, or are not, from the program that we take them for. */
  identity: 'confirmed' | 'doubted' | 'unknown' = 'unknown';
  /** The zone in which a program that writes full times wrote them. */
  offset: Micros | undefined;
  firstPid: string | undefined;
  lastPid: string | undefined;
  lastLine: WrappedLine | undefined;

  constructor(
    readonly key: StreamKey,
    /** Tells it from every other log of the inputs, and is the same if they are read again. */
    readonly name = '',
  ) {}

  readonly emit: Emit = (observation) => {
    this.observations.push(observation);
    this.times.push(observation.at);
  };

  /** Removes the observations that pass the test, and returns them. */
  take(test: (observation: NodeEvent) => boolean): NodeEvent[] {
    const { observations, times } = this;
    // Both judge by observations, and remember.
    this.order.steps(observations, times);
    noteWriter(this);
    [this.observations, this.times] = [[], []];
    const taken: NodeEvent[] = [];
    let last = -1;
    observations.forEach((observation, index) => {
      if (test(observation)) {
        taken.push(observation);
        last = index;
      } else {
        this.observations.push(observation);
        this.times.push(times[index] ?? 0);
      }
    });
    const event = observations[last];
    if (event?.origin && event.origin.line > (this.lastTaken?.line ?? 0)) {
      this.lastTaken = { time: times[last] ?? 0, line: event.origin.line };
      this.order.noteTaken(event, this.lastTaken);
    }
    return taken;
  }

  /** Extends the stream's span. */
  cover(time: number, line: number): void {
    if (time < this.earliest.time) this.earliest = { time, line };
    if (time <= this.latest.time) return;
    this.latest.time = time;
    this.latest.line = line;
  }
}

const isSameKey = (a: StreamKey, b: StreamKey): boolean =>
  a.program === b.program &&
  a.format === b.format &&
  a.tag === b.tag &&
  a.node === b.node &&
  a.timebase === b.timebase;

/** The streams of one file. */
export class Streams {
  /** Its place among the inputs, of which two may have one name. */
  fileNumber = 0;
  private readonly byNode = new Map<string | undefined, Stream[]>();
  private recent: Stream | undefined;

  for(key: StreamKey): Stream {
    if (this.recent && isSameKey(this.recent.key, key)) return this.recent;
    const ofNode = this.byNode.get(key.node) ?? [];
    this.byNode.set(key.node, ofNode);
    this.recent = ofNode.find((stream) => isSameKey(stream.key, key));
    if (!this.recent) ofNode.push((this.recent = new Stream(key, this.nameOf(key))));
    return this.recent;
  }

  get isEmpty(): boolean {
    return this.recent === undefined;
  }

  all(): Stream[] {
    return [...this.byNode.values()].flat();
  }

  private nameOf({ program, format, tag, node, timebase }: StreamKey): string {
    const clock = typeof timebase === 'string' ? timebase : timebase.kind;
    return JSON.stringify([this.fileNumber, program, format, tag, node, clock]);
  }
}
