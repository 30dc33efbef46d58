// Chooses the part of a line that is shown as evidence.
import type { Fact } from '../../events/index.js';
import { bound, QUOTE_LENGTH_MAX, scrubQuote, shortenIds, tailOf } from '../../events/scrub.js';
import type { Line } from './line.js';
import { cached, intern } from '../recent.js';

/** The keys worth showing. The finding already names the pod. */
const TELLING_KEYS: ReadonlySet<string> = new Set([
  'source',
  'containerName',
  'gracePeriod',
  'exitCode',
  'probeType',
  'probe',
  'status',
  'reason',
  'resourceName',
  'kubeletVersion',
]);

/** Leaves most of a quote's room to the error. */
const HEADLINE_LENGTH_MAX = 90;

const quoteOf = cached(scrubQuote);

function headlineOf(line: Line): string {
  if (line.headline !== undefined) return line.headline;
  let headline = line.text;
  const error = line.captured('err');
  if (error) headline = headline.slice(0, headline.lastIndexOf(error)).replace(/: $/, '');
  for (const key of line.keys) {
    if (TELLING_KEYS.has(key)) headline += ` ${key}=${line.prose(key) ?? ''}`;
  }
  return headline;
}

function explanationIn(fact: Fact): string | undefined {
  if ('error' in fact) return fact.error;
  return 'message' in fact ? fact.message : undefined;
}

export function quoteFor(line: Line, fact: Fact): string {
  const whole = quoteOf(headlineOf(line));
  const explanation = explanationIn(fact);
  if (explanation === undefined || whole.includes(explanation)) return whole;
  const headline = whole && `${bound(whole.replace(/[:,. ]{1,4}$/, ''), HEADLINE_LENGTH_MAX)}: `;
  const cause = shortenIds(explanation);
  const room = QUOTE_LENGTH_MAX - headline.length;
  return intern(
    cause.length <= room ? headline + cause : `${headline}… ${tailOf(cause, room - 2)}`,
  );
}
