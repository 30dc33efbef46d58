import type { Setting } from './settle.js';

const YEAR_BASES: Readonly<Record<Setting['year']['basis'], string | undefined>> = {
  stamps: undefined,
  option: undefined,
  messages: 'from dates in its messages',
  'other-sources': 'from the other sources',
  'file-date': 'guessed from the date of the file (--year sets it)',
};

const ZONE_BASES: Readonly<Record<Setting['zone']['basis'], string | undefined>> = {
  stamps: undefined,
  option: undefined,
  messages: 'from times in its messages',
  'shared-events': 'from events that other sources saw too',
  'other-sources': 'as in the other sources',
  default: 'for want of any hint (--timezone sets it)',
};

/** Says what was assumed. What the lines or the user stated is no assumption. */
export function notesOn({ year, zone, firstYear }: Setting): string[] {
  const [whyYear, whyZone] = [YEAR_BASES[year.basis], ZONE_BASES[zone.basis]];
  return [
    ...(whyYear ? [`The year is taken to be ${firstYear}, ${whyYear}.`] : []),
    ...(whyZone ? [`The zone is taken to be ${zone.name}, ${whyZone}.`] : []),
  ];
}
