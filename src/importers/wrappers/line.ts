import type { Micros } from '../../events/index.js';
import type { WrittenTime } from '../clock/wall.js';

/** One line of a file. Each wrapper that is peeled off shortens `text` and adds what it knew. */
export class WrappedLine {
  text: string;
  node: string | undefined;
  /** The syslog identifier, unit or container that wrote the line. */
  tag: string | undefined;
  pid: string | undefined;
  stamp: WrittenTime | undefined;
  /** Time since boot, as the kernel counts it. */
  uptime: Micros | undefined;
  /** A container runtime split a long line, and the next one has the rest. */
  isPartial = false;
  /** The same text has lately proved to be in no format. */
  isPlain = false;
  /** The text parsed, when it is JSON. */
  json: unknown;
  /** Outermost first. */
  readonly layers: Layer[] = [];

  constructor(
    readonly whole: string,
    readonly number: number,
  ) {
    this.text = whole;
  }

  /** What is inside that many layers. */
  textAt(depth: number): string {
    return depth === 0 ? this.whole : (this.layers[depth - 1]?.inside ?? this.text);
  }

  /** Adds the next piece of a line that was split. */
  extend(rest: string): void {
    this.text += rest;
    const innermost = this.layers.pop();
    if (innermost) this.layers.push({ ...innermost, inside: this.text });
  }

  /** Keeps the stamp that says most. Of two equals, the inner one is nearer to the event. */
  stampWith(stamp: WrittenTime | undefined): void {
    if (stamp && (!this.stamp || detailOf(stamp) >= detailOf(this.stamp))) this.stamp = stamp;
  }
}

const detailOf = ({ year, offset }: WrittenTime): number =>
  Number(year !== undefined) + Number(offset !== undefined);

/** Among a source's wrappers, it says that some lines have lost their ends. */
export const CUT_SHORT = 'cut-short';

export interface Layer {
  readonly wrapper: Wrapper;
  /** What was left of the line inside it. */
  readonly inside: string;
}

export interface Wrapper {
  readonly name: string;
  /** It is known only by the record that follows it, and so goes unseen on continuation lines. */
  readonly needsRecord?: boolean;
  /** Returns the text inside the wrapper, or undefined if the line does not start with it. */
  peel(line: WrappedLine): string | undefined;
}

/** A wrapper that is a prefix. `learn` takes what its groups captured. */
export function prefix(
  name: string,
  pattern: RegExp,
  learn?: (line: WrappedLine, match: RegExpExecArray) => void,
): Wrapper {
  return {
    name,
    peel(line) {
      const match = pattern.exec(line.text);
      if (!match) return undefined;
      learn?.(line, match);
      return line.text.slice(match[0].length);
    },
  };
}
