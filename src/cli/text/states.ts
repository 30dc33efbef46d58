import { pathOf, type Position, type State } from '../../machines/index.js';
import type { Colors } from '../terminal.js';

const isTrouble = ({ substate }: Position): boolean =>
  substate !== null && /fail|lost|leaked|oom|unhealthy|backing-off/.test(substate);

const TINTS = {
  pending: 'yellow',
  running: 'green',
  terminated: 'magenta',
  'volumes-cleaned': 'cyan',
  deleted: 'dim',
} as const satisfies Record<State, keyof Colors>;

export const paintPosition = (position: Position, colors: Colors, width = 0): string =>
  colors[isTrouble(position) ? 'red' : TINTS[position.state]](pathOf(position).padEnd(width));
