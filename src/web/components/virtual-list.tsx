import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useSize } from '../hooks.js';

const ROWS_BEYOND_VIEW = 6;

interface Props<Item> {
  readonly items: readonly Item[];
  readonly rowHeight: number;
  readonly children: (item: Item) => ComponentChildren;
  /** The list scrolls to `first`, and as far towards `last` as fits, whenever `key` changes. */
  readonly reveal: { readonly key: unknown; readonly first: number; readonly last: number };
  readonly class: string;
  readonly role: 'listbox' | 'tree';
  readonly label: string;
  readonly activeId: string | undefined;
  readonly onKeyDown: (event: KeyboardEvent) => void;
}

/** Draws only the rows in view, so that tens of thousands scroll as lightly as ten. */
export function VirtualList<Item>(props: Props<Item>): JSX.Element {
  const { items, rowHeight, reveal } = props;
  const ref = useRef<HTMLDivElement>(null);
  const { height } = useSize(ref);
  const [topRow, setTopRow] = useState(0);

  useLayoutEffect(() => {
    const list = ref.current;
    if (!list || reveal.first < 0) return;
    const showingLast = Math.max(list.scrollTop, (reveal.last + 1) * rowHeight - list.clientHeight);
    const isFar = Math.abs(reveal.first * rowHeight - list.scrollTop) > 2 * list.clientHeight;
    list.scrollTop = Math.min(reveal.first * rowHeight, isFar ? Infinity : showingLast);
  }, [reveal.key]);

  const visibleRows = Math.ceil(height / rowHeight);
  const first = Math.max(0, Math.min(topRow, items.length - visibleRows) - ROWS_BEYOND_VIEW);
  const shown = items.slice(first, first + visibleRows + 2 * ROWS_BEYOND_VIEW);
  return (
    <div
      ref={ref}
      class={props.class}
      role={props.role}
      tabIndex={0}
      aria-label={props.label}
      aria-activedescendant={props.activeId}
      onKeyDown={props.onKeyDown}
      onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / rowHeight))}
    >
      <div
        role="none"
        style={{
          height: `${items.length * rowHeight}px`,
          paddingTop: `${first * rowHeight}px`,
          '--row': `${rowHeight}px`,
        }}
      >
        {shown.map(props.children)}
      </div>
    </div>
  );
}

/** 1 for the down arrow and -1 for the up arrow, whose scrolling it then prevents. */
export function verticalStep(event: KeyboardEvent): 1 | -1 | undefined {
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return undefined;
  event.preventDefault();
  return event.key === 'ArrowDown' ? 1 : -1;
}
