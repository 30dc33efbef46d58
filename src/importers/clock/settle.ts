// Gives every provisional time its year and zone, once all the files have been read.
import type { Micros } from '../../events/index.js';
import type { Stream } from '../formats/stream.js';
import { addSightings, offsetBetween, type Sightings } from './align.js';
import { LocalClock, type OffsetHint } from './local-clock.js';
import {
  slewsFor,
  withSlews,
  type ClockStep,
  type LineTime,
  type Slew,
  type ToInstant,
} from './steps.js';
import { endsOfSummerTime, outOfRepeatedHour, putBackBy } from './summer-time.js';
import { inYear, yearOf } from './wall.js';
import { chooseYears, type ClockInFile, type YearChoice } from './years.js';
import { formatOffset, type Zone } from './zones.js';

export interface ClockOptions {
  readonly year?: number | undefined;
  readonly zone?: Zone | undefined;
}

export interface StreamsInFile {
  readonly streams: readonly Stream[];
  readonly modifiedAt: Micros;
}

interface LocalReading extends LineTime {
  /** The time with its year, read as if the clock were on UTC. */
  readonly local: Micros;
}

interface ZoneChoice {
  readonly name: string;
  readonly basis: 'stamps' | 'messages' | 'shared-events' | 'other-sources' | 'default' | 'option';
  /** `changes` are the lines at which summer time is seen to end. */
  offsetAt(reading: LocalReading, changes: readonly ClockStep[]): Micros;
}

/** What was taken to be true of one clock, and why. */
export interface Setting {
  readonly year: YearChoice;
  readonly zone: ZoneChoice;
  /** The year of the clock's earliest line. */
  readonly firstYear: number;
}

export type Settings = ReadonlyMap<LocalClock, Setting>;

export interface StreamClock {
  readonly toInstant: ToInstant;
  /** Where it stepped back. */
  readonly slews: readonly Slew[];
}

/** Without a setting, the stream's stamps are instants already. */
export function clockOf(stream: Stream, setting: Setting | undefined): StreamClock {
  const steps = stream.order.steps(stream.observations, stream.times);
  const changes = endsOfSummerTime(steps);
  const stamped: ToInstant = (time, line) => {
    if (!setting) return time;
    const local = inYear(time, setting.year.year);
    return local - setting.zone.offsetAt({ local, time, line }, changes);
  };
  const slews = slewsFor(steps, stamped);
  return { toInstant: withSlews(stamped, slews), slews };
}

const steadyZone = (offset: Micros, basis: ZoneChoice['basis']): ZoneChoice => ({
  name: formatOffset(offset),
  basis,
  offsetAt: ({ line }, changes) => offset - putBackBy(changes, line),
});

function hintedZone(
  hints: readonly OffsetHint[],
  basis: ZoneChoice['basis'],
): ZoneChoice | undefined {
  const [first] = hints;
  if (!first) return undefined;
  return {
    name: formatOffset(first.offset),
    basis,
    offsetAt({ line }, changes) {
      const hint = hints.findLast((each) => each.line <= line) ?? first;
      return hint.offset - (putBackBy(changes, line) - putBackBy(changes, hint.line));
    },
  };
}

function ownZone(clock: LocalClock, option: Zone | undefined): ZoneChoice | undefined {
  if (clock.stamped.zone) return hintedZone(clock.offsets, 'stamps');
  // The option speaks of the kubelet's clock. The syslog around it keeps its distance from that.
  const lead = clock.peer?.lead ?? 0;
  if (option) {
    const ahead = clock.kind === 'syslog' ? lead : 0;
    return {
      name: option.name,
      basis: 'option',
      offsetAt: ({ local, time, line }, changes) =>
        option.offsetAt(local + outOfRepeatedHour(changes, time, line)) + ahead,
    };
  }
  const ofPeer = (clock.peer?.clock.offsets ?? []).map(({ line, offset }) => ({
    line,
    offset: offset + lead,
  }));
  return hintedZone(clock.offsets, 'messages') ?? hintedZone(ofPeer, 'messages');
}

export function retime({ observations, times }: Stream, convert: ToInstant): void {
  observations.forEach((observation, index) => {
    const writable: { at: Micros } = observation;
    writable.at = convert(times[index] ?? 0, observation.origin?.line ?? 0);
  });
}

interface Dial extends ClockInFile {
  readonly streams: Stream[];
}

function dialsOf(files: readonly StreamsInFile[]): Dial[] {
  const dials = new Map<LocalClock, Dial>();
  for (const { streams, modifiedAt } of files) {
    for (const stream of streams) {
      const clock = stream.key.timebase;
      if (!(clock instanceof LocalClock)) continue;
      const dial = dials.get(clock) ?? { clock, modifiedAt, streams: [] };
      dial.streams.push(stream);
      dials.set(clock, dial);
    }
  }
  return [...dials.values()];
}

function sightingsIn(streams: readonly Stream[]): Sightings {
  const sightings: Sightings = new Map();
  for (const { observations } of streams) addSightings(sightings, observations);
  return sightings;
}

/** For a clock, the zone that its node's other programs are in, if they agree on one. */
function zonesOfOthers(settled: readonly Stream[]): (dial: Dial) => ZoneChoice | undefined {
  const all = new Set<Micros>();
  const byNode = new Map<string | undefined, Set<Micros>>();
  for (const { key, offset: own } of settled) {
    const offset = key.timebase instanceof LocalClock ? key.timebase.offsets[0]?.offset : own;
    if (offset === undefined) continue;
    all.add(offset);
    byNode.set(key.node, (byNode.get(key.node) ?? new Set<Micros>()).add(offset));
  }
  return ({ streams }) => {
    const { node } = streams[0]?.key ?? {};
    const [offset, another] = node
      ? new Set([...(byNode.get(node) ?? []), ...(byNode.get(undefined) ?? [])])
      : all;
    return offset === undefined || another !== undefined
      ? undefined
      : steadyZone(offset, 'other-sources');
  };
}

/** Rewrites the times that were read from a local or a stepped clock. It may be called again later. */
export function settleClocks(files: readonly StreamsInFile[], options: ClockOptions): Settings {
  const dials = dialsOf(files);
  const dated = files.flatMap(({ streams }) => streams.filter(({ key }) => key.timebase === 'utc'));
  for (const stream of dated) {
    if (stream.order.hasJumps) retime(stream, clockOf(stream, undefined).toInstant);
  }
  const endsOf = (isDump: boolean): Micros[] =>
    dated
      .filter(({ key }) => (key.program === 'api') === isDump)
      .map(({ latest }) => latest.time)
      .filter(Number.isFinite);
  const years = chooseYears(dials, { logs: endsOf(false), dumps: endsOf(true) }, options.year);

  const settings = new Map<LocalClock, Setting>();
  const set = ({ clock, streams }: Dial, zone: ZoneChoice): void => {
    const year = years.get(clock);
    if (!year) return;
    const setting = { year, zone, firstYear: yearOf(inYear(clock.first, year.year)) };
    settings.set(clock, setting);
    for (const stream of streams) retime(stream, clockOf(stream, setting).toInstant);
  };

  const unknown: Dial[] = [];
  const settled = [...dated];
  for (const dial of dials) {
    const zone = ownZone(dial.clock, options.zone);
    set(dial, zone ?? steadyZone(0, 'default'));
    if (zone) settled.push(...dial.streams);
    else unknown.push(dial);
  }
  if (unknown.length === 0 || settled.length === 0) return settings;

  for (const [dial, zone] of borrowZones(unknown, settled)) set(dial, zone);
  return settings;
}

export const isOwnZone = ({ zone: { basis } }: Setting): boolean =>
  basis === 'stamps' || basis === 'messages' || basis === 'option';

/** Zones for clocks that reveal none: from events that others saw too, else from their like. */
function borrowZones(unknown: readonly Dial[], settled: readonly Stream[]): [Dial, ZoneChoice][] {
  const known = sightingsIn(settled);
  const aligned = new Map<LocalClock, Micros>();
  for (const { clock, streams } of unknown) {
    const offset = offsetBetween(sightingsIn(streams), known);
    if (offset !== undefined) aligned.set(clock, offset);
  }
  const [common, another] = new Set(aligned.values());
  const zoneOfOthers = zonesOfOthers(settled);

  return unknown.flatMap((dial): [Dial, ZoneChoice][] => {
    const { peer } = dial.clock;
    const ofPeer = peer && aligned.get(peer.clock);
    const offset =
      aligned.get(dial.clock) ?? (peer && ofPeer !== undefined ? ofPeer + peer.lead : undefined);
    if (offset !== undefined) return [[dial, steadyZone(offset, 'shared-events')]];
    const isAgreed = common !== undefined && another === undefined;
    const zone = isAgreed ? steadyZone(common, 'other-sources') : zoneOfOthers(dial);
    return zone ? [[dial, zone]] : [];
  });
}

/** Makes a stream that counts from an unknown start, as dmesg does, end at `end`, which is only a guess. */
export function placeUndated(stream: Stream, end: Micros): void {
  retime(stream, (time) => end - stream.latest.time + time);
  for (const { origin } of stream.observations) {
    if (origin) Object.assign(origin, { coarse: true, undated: true });
  }
}
