// Which moves of the four machines a run made, out of all that they have.
import type { History } from '../events/index.js';
import { containerLifecycle, Fold, pathOf, sandboxLifecycle } from '../machines/index.js';
import { volumeLifecycle, type EntityKind, type Position } from '../machines/index.js';
import { podTable } from '../machines/pod.js';
import { ALWAYS, type Decision, type TransitionTable } from '../machines/table.js';
import { whyEvidenceOnly } from './evidence-only.js';

export interface Coverage {
  readonly machine: EntityKind;
  /** Each as `FROM → TO`. */
  readonly covered: readonly string[];
  readonly missed: readonly string[];
  /** Not made, and not counted as missed: only imported evidence can make them. */
  readonly evidenceOnly: readonly { readonly transition: string; readonly why: string }[];
}

const nameOf = (from: Position, to: Position): string => `${pathOf(from)} → ${pathOf(to)}`;

/** Each as `MACHINE FROM → TO`. */
export function transitionsIn({ kind, events }: History): Set<string> {
  const made = new Set<string>();
  const fold = new Fold({
    kind,
    onTransition: ({ kind: machine, from, to }) => {
      if (from) made.add(`${machine} ${nameOf(from, to)}`);
    },
  });
  for (const event of events) fold.apply(event);
  return made;
}

function targetsOf(decision: Decision): Position[] {
  if (decision?.guard === undefined) return decision ? [decision.to] : [];
  return [...targetsOf(decision.yes), ...targetsOf(decision.no)];
}

const transitionsOf = (table: TransitionTable, eventTypes: readonly string[]): string[] =>
  table.positions.flatMap((from) => {
    const targets = new Set(eventTypes.flatMap((type) => targetsOf(table.decide(from, type))));
    return table.positions
      .filter((to) => to !== from && targets.has(to))
      .map((to) => nameOf(from, to));
  });

export function coverageOf(made: ReadonlySet<string>): Coverage[] {
  const parts = [containerLifecycle, volumeLifecycle, sandboxLifecycle].map(
    ({ kind, table, machine }) => [kind, transitionsOf(table, machine.events)] as const,
  );
  return [['pod', transitionsOf(podTable, [ALWAYS])] as const, ...parts].map(([machine, all]) => {
    const unmade = all
      .filter((name) => !made.has(`${machine} ${name}`))
      .map((transition) => ({ transition, why: whyEvidenceOnly(`${machine} ${transition}`) }));
    return {
      machine,
      covered: all.filter((name) => made.has(`${machine} ${name}`)),
      missed: unmade.flatMap(({ transition, why }) => (why ? [] : transition)),
      evidenceOnly: unmade.flatMap(({ transition, why }) => (why ? { transition, why } : [])),
    };
  });
}
