import type { JSX } from 'preact';
import type { EventView, Excerpt } from '../../inspector/view/types.js';
import { LineName, TimeLink } from '../components/names.js';
import { classes } from '../format.js';

const textOf = ({ origin, type, detail }: EventView): string =>
  origin?.quote ?? `${type} ${detail}`;

const Line = ({ event, isCited }: { event: EventView; isCited: boolean }): JSX.Element => (
  <div class={classes('log-line', isCited && 'cited')}>
    <span class="line-number">{event.origin?.line ?? `#${event.seq + 1}`}</span>
    <TimeLink moment={event} />
    <span class="log-text" title={isCited ? undefined : textOf(event)}>
      {textOf(event)}
    </span>
  </div>
);

export function Evidence({ excerpt }: { excerpt: Excerpt }): JSX.Element {
  const { shows, before, cited, after } = excerpt;
  return (
    <figure class="excerpt">
      <figcaption>
        <span>{shows}</span>
        <LineName origin={cited.origin} />
      </figcaption>
      {[...before, cited, ...after].map((event) => (
        <Line key={event.seq} event={event} isCited={event === cited} />
      ))}
    </figure>
  );
}
