import { useComputed } from '@preact/signals';
import type { JSX } from 'preact';
import { phases, unions } from '../../inspector/view/summary.js';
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

const ofTone = (lanes: readonly NodeLane[], tone: Stretch['tone']): Stretch[] =>
  lanes.flatMap(({ stretches }) => stretches.filter((each) => each.tone === tone));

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
    const { lanes, to } = overview.value;
    const faults = lanes.filter(({ group }) => group === 'faults');
    const health = lanes.filter(({ group }) => group !== 'faults');
    const ready = unions(ofTone(health, 'good'), to);
    const firstReady = ready[0]?.from ?? Infinity;
    const troubles = phases(ofTone(health, 'bad'), to);
    const summary = [...quietStretches(firstReady), ...ready, ...troubles];
    return {
      health: { lanes: health, summary },
      faults: { lanes: faults, summary: unions(ofTone(faults, 'fault'), to) },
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
