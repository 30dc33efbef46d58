import type { JSX } from 'preact';
import { Glyph, Icon } from '../components/icons.js';
import { overview } from '../state/history.js';

export const Legend = (): JSX.Element => (
  <ul class="legend" aria-label="Legend">
    {overview.value.charts.pod.states.map(({ name }) => (
      <li key={name}>
        <span class={`bar state-${name}`}>
          <Glyph path={name} />
        </span>
        {name}
      </li>
    ))}
    <li>
      <span class="bar failing">
        <Icon name="alert" />
      </span>
      failing
    </li>
    <li title="No line reports it, but it follows from one that does">
      <span class="bar tone-neutral inferred" />
      inferred
    </li>
    <li title="The evidence does not cover this time">
      <span class="bar dots" />
      no evidence
    </li>
  </ul>
);
