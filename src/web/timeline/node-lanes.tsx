import { useComputed } from '@preact/signals';
import type { JSX } from 'preact';
import type { NodeLane, Stretch } from '../../inspector/view/types.js';
import { Icon, type IconName } from '../components/icons.js';
import { toggleFold } from '../state/actions.js';
import { overview } from '../state/history.js';
import { FAULT_LANES, HEALTH_LANES, unfolded } from '../state/view.js';
import { StretchBars } from './bars.js';

interface GroupProps {
  readonly id: string;
  readonly icon: IconName;
  readonly title: string;
  readonly summary: readonly Stretch[];
  readonly lanes: readonly NodeLane[];
}

function Group({ id, icon, title, summary, lanes }: GroupProps): JSX.Element {
  const isUnfolded = unfolded.value.has(id);
  return (
    <>
      <div class="lane group">
        <button
          type="button"
          class="label"
          aria-expanded={isUnfolded}
          onClick={() => toggleFold(id)}
        >
          <Icon name="caret" />
          <Icon name={icon} />
          <span>{title}</span>
        </button>
        <div class="track">
          <StretchBars stretches={summary} />
        </div>
      </div>
      {isUnfolded &&
        lanes.map(({ label, stretches }) => (
          <div class="lane" key={label}>
            <div class="label part">
              <span>{label}</span>
            </div>
            <div class="track">
              <StretchBars stretches={stretches} />
            </div>
          </div>
        ))}
    </>
  );
}

/** The stretches of one tone as a single lane. Those that overlap become one, which names them all. */
function merged(lanes: readonly NodeLane[], tone: Stretch['tone']): Stretch[] {
  const endOf = ({ to }: Stretch): number => to ?? overview.value.to;
  const all = lanes.flatMap(({ stretches }) => stretches.filter((each) => each.tone === tone));
  const unions: Stretch[] = [];
  for (const next of all.sort((a, b) => a.from - b.from)) {
    const last = unions.at(-1);
    if (!last || next.from >= endOf(last)) {
      unions.push(next);
      continue;
    }
    const label = [...new Set([...last.label.split(', '), next.label])].join(', ');
    unions.splice(-1, 1, { from: last.from, to: Math.max(endOf(last), endOf(next)), label, tone });
  }
  return unions;
}

/** The backdrop until the node first says that it is Ready: every time that is not a gap. */
function quietStretches(until: number): Stretch[] {
  const { gaps, from, to } = overview.value;
  return [from, ...gaps.map((gap) => gap.to ?? to)]
    .map((start, index): Stretch => {
      const end = Math.min(gaps[index]?.from ?? to, until);
      return { from: start, to: end, label: 'no trouble reported', tone: 'neutral' };
    })
    .filter((stretch) => stretch.from < (stretch.to ?? to));
}

export function NodeLanes(): JSX.Element {
  const { value: groups } = useComputed(() => {
    const { lanes } = overview.value;
    const faults = lanes.filter(({ group }) => group === 'faults');
    const health = lanes.filter(({ group }) => group !== 'faults');
    const ready = merged(health, 'good');
    const firstReady = ready[0]?.from ?? Infinity;
    const summary = [...quietStretches(firstReady), ...ready, ...merged(health, 'bad')];
    return {
      health: { lanes: health, summary },
      faults: { lanes: faults, summary: merged(faults, 'fault') },
    };
  });
  return (
    <div class="node-lanes">
      <Group id={HEALTH_LANES} icon="node" title="Node health" {...groups.health} />
      {groups.faults.lanes.length > 0 && (
        <Group id={FAULT_LANES} icon="bolt" title="Injected faults" {...groups.faults} />
      )}
    </div>
  );
}
