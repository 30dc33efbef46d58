// Turns what the user typed for --pod and --at into pods and times.
import { DAY, formatTime, InputError, parseDuration, parseTime } from '../events/index.js';
import type { History, Micros, PodRef } from '../events/index.js';
import type { NodeState, Pod } from '../machines/index.js';
import { podName } from '../projections/names.js';
import { TIME_FORMS } from './options.js';

const UID_PREFIX_MIN = 6;

export function matchesPod(selector: string, { namespace, name, uid }: PodRef): boolean {
  const wanted = selector.replace(/^pods?\/(?=.+\/)/, '');
  if (wanted.includes('/')) return wanted === `${namespace ?? wanted.split('/')[0]}/${name}`;
  return (
    wanted === name ||
    wanted === uid ||
    (wanted.length >= UID_PREFIX_MIN && !!uid?.startsWith(wanted))
  );
}

function sharedPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length += 1;
  return length;
}

function suggestions(selector: string, pods: readonly Pod[]): string[] {
  const wanted = selector.slice(selector.indexOf('/') + 1);
  const likeness = ({ ref: { name = '' } }: Pod): number =>
    name.includes(wanted) ? wanted.length : sharedPrefixLength(name, wanted);
  const close = pods.filter((pod) => likeness(pod) >= Math.min(3, wanted.length));
  const names = close.sort((a, b) => likeness(b) - likeness(a)).map(({ ref }) => podName(ref));
  return [...new Set(names)].slice(0, 3);
}

/** Every pod that has gone by that name. Without a selector, all of them. */
export function selectPods(node: NodeState, selector: string | undefined): Pod[] {
  const pods = [...node.pods.values()];
  if (selector === undefined) return pods;
  const selected = pods.filter(({ ref }) => matchesPod(selector, ref));
  if (selected.length > 0) return selected;
  const close = suggestions(selector, pods);
  const hint =
    close.length > 0 ? `Did you mean ${close.join(' or ')}?` : '`kubetape replay` lists its pods.';
  throw new InputError(`no pod "${selector}" in the evidence up to that time. ${hint}`);
}

export interface Span {
  readonly from: Micros;
  readonly to: Micros;
}

export function spanOf({ events, sources }: History): Span {
  let [from, to] = [Infinity, -Infinity];
  for (const { at } of events) [from, to] = [Math.min(from, at), Math.max(to, at)];
  for (const span of sources.flatMap(({ spans }) => spans)) {
    [from, to] = [Math.min(from, span.from), Math.max(to, span.to)];
  }
  return from <= to ? { from, to } : { from: 0, to: 0 };
}

function readTime(text: string, { from, to }: Span): Micros | undefined {
  const offset = /^[+-]/.test(text) ? parseDuration(text.slice(1)) : undefined;
  if (offset !== undefined) return text.startsWith('+') ? from + offset : to - offset;

  const withSeconds = text.replace(/(^|[T ])(\d\d:\d\d)(?=Z?$)/, '$1$2:00');
  const zoned = /(Z|[+-]\d\d:?\d\d)$/i.test(withSeconds) ? withSeconds : `${withSeconds}Z`;
  if (!/^\d\d:/.test(text)) return parseTime(zoned);
  // A time of day means its last occurrence in the evidence.
  const onLastDay = parseTime(`${formatTime(to).slice(0, 10)}T${zoned}`);
  const isDayBefore = onLastDay !== undefined && onLastDay > to && onLastDay - DAY >= from;
  return isDayBefore ? onLastDay - DAY : onLastDay;
}

/** `flag` is the flag's name, for the error. */
export function selectTime(
  history: History,
  text: string | undefined,
  flag = '--at',
): Micros | undefined {
  if (text === undefined) return undefined;
  const span = spanOf(history);
  const at = readTime(text, span);
  if (at === undefined) throw new InputError(`${flag} "${text}" is not a time. Use ${TIME_FORMS}.`);
  if (at >= span.from) return at;
  const range = `${formatTime(span.from)} to ${formatTime(span.to)}`;
  throw new InputError(
    `${flag} ${formatTime(at)} is before the evidence, which runs from ${range}`,
  );
}
