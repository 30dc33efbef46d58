import { isRecord } from '../../events/index.js';

/** Events never change, and positions are compared by identity. */
const isShared = (value: object): boolean =>
  ('type' in value && 'at' in value) || 'substate' in value;

/** Copies all that the fold changes in place. `copies` keeps two references to one thing so. */
export function copyOfState<Value>(value: Value, copies: Map<unknown, unknown>): Value {
  if (!copies.has(value)) {
    if (typeof value !== 'object' || value === null || isShared(value)) return value;
    copies.set(
      value,
      shallowCopy(value, (part) => copyOfState(part, copies)),
    );
  }
  // A copy has the shape of its original.
  return copies.get(value) as Value;
}

function shallowCopy(value: object, copy: (part: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map(copy);
  if (value instanceof Set) return new Set(value);
  if (value instanceof Map) return new Map([...value].map(([key, part]) => [key, copy(part)]));
  const fields = isRecord(value) ? Object.entries(value) : [];
  return Object.fromEntries(fields.map(([key, part]) => [key, copy(part)]));
}
