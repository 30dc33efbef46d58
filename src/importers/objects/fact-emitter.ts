// Stamps the facts of one object with where and when they were seen.
import * as t from 'io-ts';
import { isLeft } from 'fp-ts/lib/Either.js';
import {
  parseTime,
  type Fact,
  type Micros,
  type Origin,
  type Component,
} from '../../events/index.js';
import type { Emit, Place } from '../entry.js';
import { cached } from '../recent.js';
import { nameOf } from '../messages/values.js';
import { scrubQuote } from '../../events/scrub.js';

export type FieldPath = readonly (string | number)[];

export interface ObjectPlace extends Place {
  /** The line of a field, by its keys from the object's root. */
  readonly lineOf?: (path: FieldPath) => number | undefined;
  /** The best guess at when it was printed, for a status that has no time in it. */
  readonly takenAt?: Micros;
}

export interface ObjectTime {
  readonly at: Micros;
  readonly precision: 'exact' | 'second' | 'estimate';
}

/** The API gives times to the second. Go's zero time and the epoch both stand for none. */
export function momentOf(text: string | undefined): ObjectTime | undefined {
  const at = parseTime(text ?? '');
  if (at === undefined || at <= 0) return undefined;
  return { at, precision: text?.includes('.') ? 'exact' : 'second' };
}

export const estimate = (at: Micros): ObjectTime => ({ at, precision: 'estimate' });

/** An object's state is at least as recent as the last time that it mentions. */
export function latestOf(times: readonly (ObjectTime | undefined)[]): ObjectTime | undefined {
  const latest = times.reduce((last, moment) => Math.max(last, moment?.at ?? 0), 0);
  return latest > 0 ? estimate(latest) : undefined;
}

export function decoded<A>(codec: t.Decoder<unknown, A>, value: unknown): A | undefined {
  const result = codec.decode(value);
  return isLeft(result) ? undefined : result.right;
}

/** People trim and blank out what they share, and one spoilt field must not cost the object. */
export const lenient = <A>(codec: t.Type<A>): t.Type<A | undefined> =>
  new t.Type<A | undefined>(
    codec.name,
    (value): value is A | undefined => value === undefined || codec.is(value),
    (value) => t.success(decoded(codec, value)),
    t.identity,
  );

export const Text = lenient(t.string);

const quoteOf = cached(scrubQuote);

export interface FieldCitation {
  readonly path: FieldPath;
  readonly quote: string;
  readonly repeats?: number;
  readonly isUncounted?: boolean;
  /** The quote implies the fact, and does not state it. */
  readonly isInferred?: boolean;
}

export class FactEmitter {
  constructor(
    private readonly place: ObjectPlace,
    private readonly program: Component,
    private readonly emit: Emit,
  ) {}

  get takenAt(): ObjectTime | undefined {
    return this.place.takenAt === undefined ? undefined : estimate(this.place.takenAt);
  }

  /** The same emitter, for facts about that node. */
  on(nodeName: string | undefined): FactEmitter {
    const node = nameOf(nodeName);
    return node ? new FactEmitter({ ...this.place, node }, this.program, this.emit) : this;
  }

  /** The same emitter, for an object whose fields lie at other paths in the source. */
  locating(toSourcePath: (path: FieldPath) => FieldPath): FactEmitter {
    const lineOf = (path: FieldPath): number | undefined => this.place.lineOf?.(toSourcePath(path));
    return new FactEmitter({ ...this.place, lineOf }, this.program, this.emit);
  }

  within(...prefix: FieldPath): FactEmitter {
    return this.locating((path) => [...prefix, ...path]);
  }

  /** A fact that has no time at all cannot go on a timeline, and is left out. */
  report(fact: Fact | undefined, moment: ObjectTime | undefined, citation: FieldCitation): void {
    if (!fact || !moment) return;
    const { file, line, node, lineOf } = this.place;
    const origin: Origin = {
      file,
      line: lineOf?.(citation.path) ?? line,
      program: this.program,
      quote: quoteOf(citation.quote),
      ...(node !== undefined && { node }),
      ...(moment.precision !== 'exact' && { coarse: true }),
      ...(moment.precision === 'estimate' && { undated: true }),
      ...(citation.isUncounted && { uncounted: true }),
    };
    const { repeats = 1, isInferred } = citation;
    const marks = {
      ...(repeats > 1 && { repeats }),
      ...(isInferred && { inferred: true as const }),
    };
    this.emit({ ...fact, at: moment.at, origin, ...marks });
  }
}
