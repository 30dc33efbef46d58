/** Far more than one step of the engine needs, so it is in a loop. No clock decides that. */
const EVALUATIONS_MAX = 10_000_000;

export const mutation = { flipped: -1, evaluated: new Set<number>(), sinceProgress: 0 };

export function mutated(index: number, value: unknown): unknown {
  const { flipped } = mutation;
  if (flipped < 0) mutation.evaluated.add(index);
  if (index !== flipped) return value;
  if (++mutation.sinceProgress > EVALUATIONS_MAX) throw new Error('It hangs');
  return !value;
}
