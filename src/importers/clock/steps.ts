// One process writes its lines in order, whatever their stamps say. Where those run backwards, its
// clock was stepped or summer time ended, unless the file was put together out of order.
import { isDeepStrictEqual } from 'node:util';
import { SECOND, type Micros, type NodeEvent } from '../../events/index.js';

/** A line's time as it was read. */
export interface LineTime {
  readonly time: number;
  readonly line: number;
}

/** Two neighbouring lines, of which the second has the earlier stamp. */
export interface ClockStep {
  readonly before: LineTime;
  readonly after: LineTime;
}

/** Threads take their stamps before they take their turns to write. */
const JITTER = SECOND;
/** Where stamps go back more often than this, the lines are reversed, shuffled or hand-picked. */
const ADVANCES_PER_STEP_MIN = 10;
const STEPS_MAX = 10_000;

/** The lines from one jump back to the next. */
interface Run {
  readonly start: LineTime;
  readonly end: { time: number; line: number };
  /** Whether the process that wrote the line before it goes straight on. */
  readonly isContinuation: boolean;
  /** The last fact that was let go before the next run was in sight. A copy would repeat it. */
  lastTaken?: { readonly event: NodeEvent; readonly time: number };
}

const factOf = (event: NodeEvent): object => ({ ...event, at: 0, origin: undefined });

/** The order of one program's stamps. */
export class StampOrder {
  private readonly runs: Run[] = [];
  private advances = 0;
  private longestSilence = 0;
  private isOverlapping = false;

  /** Whether a line with this stamp would start a new run. */
  jumpsBack(time: number): boolean {
    return time < (this.runs.at(-1)?.end.time ?? -Infinity) - JITTER;
  }

  note(time: number, line: number, isContinuation: boolean): void {
    const end = this.runs.at(-1)?.end;
    if (!end || this.jumpsBack(time)) {
      if (this.runs.length > STEPS_MAX) return;
      this.runs.push({ start: { time, line }, end: { time, line }, isContinuation });
    } else if (time > end.time) {
      this.advances += 1;
      this.longestSilence = Math.max(this.longestSilence, time - end.time);
      end.time = time;
      end.line = line;
    }
  }

  get hasJumps(): boolean {
    return this.runs.length > 1;
  }

  /** The first and the last line of each run. */
  get ends(): LineTime[] {
    return this.runs.flatMap(({ start, end }) => [start, end]);
  }

  noteTaken(event: NodeEvent, { time, line }: LineTime): void {
    const run = this.runs.at(-1);
    if (run && run.start.line <= line) run.lastTaken = { event, time };
  }

  /**
   * Whether stamps went back behind what was let go, and have yet to pass it again. Until they do, a
   * step of the clock cannot be told from a second copy of the log.
   */
  get isBehindTaken(): boolean {
    return this.runs.some(({ lastTaken }, index) => {
      const next = this.runs[index + 1];
      return lastTaken && next && next.end.time < lastTaken.time;
    });
  }

  /** `times` are the stamps of the program's observations, as they were read. */
  steps(observations: readonly NodeEvent[], times: readonly number[]): ClockStep[] {
    const { runs } = this;
    const isDisordered =
      runs.length > STEPS_MAX || this.advances < (runs.length - 1) * ADVANCES_PER_STEP_MIN;
    if (!this.hasJumps || isDisordered) return [];
    this.isOverlapping ||= this.hasOverlap(observations, times);
    if (this.isOverlapping) return [];
    return runs.flatMap((run, index) => {
      const previous = runs[index - 1];
      const isStep = previous && run.isContinuation && !this.isRotated(run, previous);
      return isStep ? [{ before: previous.end, after: run.start }] : [];
    });
  }

  /** `cat kubelet.log kubelet.log.1` goes back to lines that lead up to its own beginning. */
  private isRotated({ end }: Run, previous: Run): boolean {
    const gap = previous.start.time - end.time;
    return gap >= -JITTER && gap <= 2 * this.longestSilence + JITTER;
  }

  /** Copies that overlap repeat their lines, stamps and all. */
  private hasOverlap(observations: readonly NodeEvent[], times: readonly number[]): boolean {
    const firsts = new Map<number, { readonly event: NodeEvent; readonly run: number }>();
    this.runs.forEach(({ lastTaken }, run) => {
      if (lastTaken) firsts.set(lastTaken.time, { event: lastTaken.event, run });
    });
    let run = 0;
    return observations.some((event, index) => {
      while ((this.runs[run + 1]?.start.line ?? Infinity) <= (event.origin?.line ?? 0)) run += 1;
      const time = times[index] ?? 0;
      const first = firsts.get(time);
      if (!first) firsts.set(time, { event, run });
      return first && first.run !== run && isDeepStrictEqual(factOf(first.event), factOf(event));
    });
  }
}

export type ToInstant = (time: number, line: number) => Micros;

/** After a step, time runs on at this rate until the stamps have caught up with it. */
const SLEW_RATE = 0.9;

export interface Slew {
  readonly line: number;
  /** The instant that the line's stamp gives, and the one that it cannot have come before. */
  readonly stamped: Micros;
  readonly least: Micros;
}

const slewed = (at: Micros, slew: Slew | undefined): Micros =>
  slew ? Math.max(at, slew.least + Math.round((at - slew.stamped) * SLEW_RATE)) : at;

/** The steps that remain once zones are allowed for. */
export function slewsFor(steps: readonly ClockStep[], toInstant: ToInstant): Slew[] {
  const slews: Slew[] = [];
  for (const { before, after } of steps) {
    const [from, stamped] = [
      toInstant(before.time, before.line),
      toInstant(after.time, after.line),
    ];
    const least = slewed(from, slews.at(-1)) + 1;
    if (stamped < from) slews.push({ line: after.line, stamped, least });
  }
  return slews;
}

/**
 * Keeps lines in order without moving all that follows a step: other sources share the node's
 * clock, or its corrected time, and must stay in line with it.
 */
export function withSlews(toInstant: ToInstant, slews: readonly Slew[]): ToInstant {
  if (slews.length === 0) return toInstant;
  let passed = 0;
  // Lines are asked for in order, so the search seldom moves.
  return (time, line) => {
    while ((slews[passed]?.line ?? Infinity) <= line) passed += 1;
    while ((slews[passed - 1]?.line ?? -Infinity) > line) passed -= 1;
    return slewed(toInstant(time, line), slews[passed - 1]);
  };
}
