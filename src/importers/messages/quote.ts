// Chooses the part of a line that is shown as evidence.
import type { Fact } from '../../events/index.js';
import { asQuote, bound, scrubQuote } from '../scrub.js';
import type { Line } from './line.js';
import { cached, intern } from './strings.js';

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
  if (error) headline = headline.slice(0, headline.lastIndexOf(error));
  for (const key of line.keys) {
    if (TELLING_KEYS.has(key)) headline += ` ${key}=${line.prose(key) ?? ''}`;
  }
  return headline;
}

export function explanationIn(fact: Fact): string | undefined {
  if ('error' in fact) return fact.error;
  return 'message' in fact ? fact.message : undefined;
}

export function quoteFor(line: Line, fact: Fact): string {
  const explanation = explanationIn(fact);
  if (explanation === undefined) return quoteOf(headlineOf(line));
  const headline = quoteOf(headlineOf(line)).replace(/[:,. ]{1,4}$/, '');
  if (headline.includes(explanation)) return intern(headline);
  return intern(asQuote(`${bound(headline, HEADLINE_LENGTH_MAX)}: ${explanation}`));
}
