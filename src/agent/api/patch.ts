// In a strategic merge patch, what is left out is kept. These say what must go.
import type { Condition } from '../../projections/status/shape.js';

/** Conditions merge by type, which is what spares those of other writers. */
export const conditionPatch = (condition: Condition): object => ({
  ...condition,
  reason: condition.reason ?? null,
  message: condition.message ?? null,
});

export const deletingAbsent = (types: readonly string[], present: readonly Condition[]): object[] =>
  types
    .filter((type) => !present.some((condition) => condition.type === type))
    .map((type) => ({ type, $patch: 'delete' }));

export const replacing = (items: readonly object[] | undefined): object[] | undefined =>
  items?.length ? [...items, { $patch: 'replace' }] : undefined;
