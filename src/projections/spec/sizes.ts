// The part of a spec that an in-place resize changes: its containers' CPU and memory.
import type { ContainerSizes, ContainerSpec, PodSpec } from '../../events/index.js';
import type { ResourceRequirements } from '../../events/index.js';
import { isLasting, membersOf, perSpec } from './containers.js';
import { parseQuantity } from './quantity.js';

const RESIZABLE = ['cpu', 'memory'] as const;
type Resizable = (typeof RESIZABLE)[number];
type Size = ResourceRequirements | undefined;

const UNSIZED: ResourceRequirements = {};

const amountOf = (size: Size, side: 'requests' | 'limits', resource: Resizable): number =>
  parseQuantity(size?.[side]?.[resource] ?? 0, resource === 'cpu' ? 3 : 0) ?? 0;

export const resizedResources = (from: Size, to: Size): Resizable[] =>
  RESIZABLE.filter((resource) =>
    (['requests', 'limits'] as const).some(
      (side) => amountOf(from, side, resource) !== amountOf(to, side, resource),
    ),
  );

export const isSameSize = (a: Size, b: Size): boolean =>
  (a ?? UNSIZED) === (b ?? UNSIZED) || resizedResources(a, b).length === 0;

/** `from`, with as much of `to` as lowers a limit. */
export function loweredSize(from: ResourceRequirements, to: Size): ResourceRequirements {
  const limitOf = (size: Size, resource: Resizable) =>
    amountOf(size, 'limits', resource) || Infinity;
  const lower = RESIZABLE.filter((resource) => limitOf(to, resource) < limitOf(from, resource));
  if (lower.length === 0) return from;
  const side = (name: 'requests' | 'limits') => {
    const taken = Object.entries(to?.[name] ?? {}).filter(([key]) => lower.some((r) => r === key));
    return { ...from[name], ...Object.fromEntries(taken) };
  };
  return { requests: side('requests'), limits: side('limits') };
}

/** An init container that is no sidecar cannot be resized. */
export const sizesOf = perSpec((spec): ContainerSizes =>
  Object.fromEntries(
    membersOf(spec)
      .filter(isLasting)
      .map(({ name, spec }) => [name, spec.resources ?? UNSIZED]),
  ),
);

export const sizeNamed = (sizes: ContainerSizes, name: string): Size =>
  Object.hasOwn(sizes, name) ? sizes[name] : undefined;

interface Sized {
  readonly containers: readonly Pick<ContainerSpec, 'name' | 'resources'>[];
  readonly initContainers?: Sized['containers'];
}

/** The very same spec, if it has those sizes already. */
export function withSizes<Spec extends Sized = PodSpec>(spec: Spec, sizes: ContainerSizes): Spec {
  const differs = ({ name, resources }: Sized['containers'][number]): boolean =>
    Object.hasOwn(sizes, name) && !isSameSize(resources, sizes[name]);
  const { containers, initContainers } = spec;
  if (!containers.some(differs) && !initContainers?.some(differs)) return spec;
  const resized = (list: Sized['containers']) =>
    list.map((each) => (differs(each) ? { ...each, resources: sizes[each.name] } : each));
  return {
    ...spec,
    containers: resized(containers),
    ...(initContainers && { initContainers: resized(initContainers) }),
  };
}
