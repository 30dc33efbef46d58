import type { Setting } from './settle.js';

type Basis = Setting['year']['basis'] | Setting['zone']['basis'];

/** What the lines or the user stated is no assumption, and needs no note. */
const REASONS: Readonly<Record<Basis, string | undefined>> = {
  stamps: undefined,
  option: undefined,
  messages: 'as its messages show',
  'shared-events': 'as the other sources show',
  'other-sources': 'as the other sources show',
  'file-date': 'guessed from the file’s date (--year sets it)',
  default: 'for want of a hint (--timezone sets it)',
};

/** Says what was assumed, and why. */
export function notesOn({ year, zone, firstYear }: Setting): string[] {
  const [whyYear, whyZone] = [REASONS[year.basis], REASONS[zone.basis]];
  if (whyYear && whyYear === whyZone)
    return [`Times are in ${firstYear}, ${zone.name}, ${whyYear}.`];
  return [
    ...(whyYear ? [`The year is taken to be ${firstYear}, ${whyYear}.`] : []),
    ...(whyZone ? [`The zone is taken to be ${zone.name}, ${whyZone}.`] : []),
  ];
}
