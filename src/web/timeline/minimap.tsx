import { computed } from '@preact/signals';
import type { JSX, TargetedPointerEvent } from 'preact';
import { drag } from '../hooks.js';
import { centreOn } from '../state/actions.js';
import { overview } from '../state/history.js';
import { range, wholeRange } from '../state/view.js';

const COLUMNS = 120;

function columnOf(at: number): number {
  const { from, to } = wholeRange.value;
  return ((at - from) / (to - from)) * COLUMNS;
}

/** A bar chart of how many of the times fall in each column, as a path one unit high. */
function histogram(times: readonly number[]): string {
  const counts = new Map<number, number>();
  for (const at of times) {
    const column = Math.floor(columnOf(at));
    counts.set(column, (counts.get(column) ?? 0) + 1);
  }
  const most = Math.max(...counts.values());
  return [...counts].map(([x, count]) => `M${x} 1v${-0.2 - (0.7 * count) / most}h.7V1Z`).join('');
}

const activity = computed(() =>
  histogram(overview.value.pods.flatMap(({ moves }) => moves.map(({ at }) => at))),
);
const troubles = computed(() => histogram(overview.value.findings.map(({ since }) => since)));

/** The whole history in little: when pods moved, when findings began, and which part is in view. */
export function Minimap(): JSX.Element {
  const [left, right] = [columnOf(range.value.from), columnOf(range.value.to)];
  const onPointerDown = (press: TargetedPointerEvent<SVGSVGElement>): void => {
    const box = press.currentTarget.getBoundingClientRect();
    const { from, to } = wholeRange.value;
    drag(press, ({ clientX }) => centreOn(from + ((clientX - box.left) / box.width) * (to - from)));
  };
  return (
    <svg
      class="minimap"
      viewBox={`0 0 ${COLUMNS} 1`}
      preserveAspectRatio="none"
      aria-hidden="true"
      onPointerDown={onPointerDown}
    >
      <title>The whole history. Drag to pan.</title>
      <path class="activity" d={activity.value} />
      <path class="troubles" d={troubles.value} transform="matrix(1 0 0 -.4 0 .4)" />
      <rect x={left} width={Math.max(0.4, right - left)} height={1} />
    </svg>
  );
}
