import type { JSX } from 'preact';
import { stateOf } from '../../inspector/view/seek.js';
import { classes, isFailing } from '../format.js';

const PATHS = {
  alert: 'M8 2.2 14.3 13.3H1.7ZM8 6.5v3M8 11.4v.1',
  check: 'm3.2 8.4 3.2 3.2 6.4-7',
  unknown: 'M5.6 6a2.4 2.4 0 1 1 3.6 2.1C8.4 8.6 8 9 8 9.9M8 12.5v.1',
  waiting: 'M8 2.3a5.7 5.7 0 1 0 0 11.4A5.7 5.7 0 0 0 8 2.3ZM8 5v3.2l2 1.3',
  caret: 'm6 4 4 4-4 4',
  start: 'M3.5 3.5v9M12 3.5 7 8l5 4.5',
  back: 'M10.5 3.5 5.5 8l5 4.5',
  forward: 'm5.5 3.5 5 4.5-5 4.5',
  end: 'M12.5 3.5v9M4 3.5 9 8l-5 4.5',
  plus: 'M8 3.5v9M3.5 8h9',
  minus: 'M3.5 8h9',
  fit: 'M2 4v8M14 4v8M4.5 8h7M6.3 6 4.3 8l2 2M9.7 6l2 2-2 2',
  flag: 'M4 14V2.5h8l-2 3 2 3H4',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.4 10.4 14 14',
  theme: 'M13.6 9.6A6 6 0 1 1 6.4 2.4a4.8 4.8 0 0 0 7.2 7.2Z',
  copy: 'M5.5 5.5h8v8h-8ZM10.5 3V2.5h-8v8H3',
  close: 'm4 4 8 8M12 4l-8 8',
  bolt: 'M9 1.8 3.5 9H8l-1 5.2L12.5 7H8Z',
  object: 'M4 2h5.5L12.5 5v9H4ZM6.5 8h3.5M6.5 11h3.5',
  node: 'M2.5 3h11v4h-11ZM2.5 9h11v4h-11ZM5 5h.1M5 11h.1',
};
export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }): JSX.Element => (
  <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

/** Each state has a shape as well as a colour. */
const SHAPES: Readonly<Record<string, string>> = {
  pending: 'M6 2a4 4 0 1 0 0 8 4 4 0 0 0 0-8Z',
  running: 'M3 2v8l7-4Z',
  terminated: 'M2.8 2.8h6.4v6.4H2.8Z',
  'volumes-cleaned': 'M6 1.6 10.4 6 6 10.4 1.6 6Z',
  failing: 'M6 1.4 11 10.4H1ZM6 5v2M6 8.7v.1',
  deleted: 'm2.8 2.8 6.4 6.4M9.2 2.8 2.8 9.2',
};

/** With no path, the entity does not exist yet. */
export const Glyph = ({ path = '' }: { path?: string }): JSX.Element => (
  <svg
    class={classes('glyph', `state-${stateOf(path) || 'absent'}`, isFailing(path) && 'failing')}
    viewBox="0 0 12 12"
    aria-hidden="true"
  >
    <path d={SHAPES[isFailing(path) ? 'failing' : stateOf(path)] ?? 'M4 6h4'} />
  </svg>
);

interface ButtonProps {
  readonly icon: IconName;
  readonly label: string;
  readonly onClick: () => void;
}

export const IconButton = ({ icon, label, onClick }: ButtonProps): JSX.Element => (
  <button type="button" class="icon-button" title={label} aria-label={label} onClick={onClick}>
    <Icon name={icon} />
  </button>
);
