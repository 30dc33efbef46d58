// Mistakes that only show across steps. A misspelt name would otherwise make a test pass idly.
import type { PodSpec } from '../../events/index.js';
import { Mistake, type Path } from './decoding.js';
import { nodeNameOf, staticNameOf } from './names.js';
import type { Scenario, Step } from './format.js';
import { containersOf, nameOf } from './manifest.js';
import { qualified, spanOf } from './values.js';

/** The pods that have been declared so far, with every spec that each name has had. */
export class Cast {
  private readonly specs = new Map<string, PodSpec[]>();

  constructor(private readonly nodeName: string) {}

  declare({ apply, addStatic, inject }: Step): void {
    const add = (name: string, ...specs: PodSpec[]) =>
      this.specs.set(name, [...(this.specs.get(name) ?? []), ...specs]);
    if (apply?.kind === 'Pod') add(nameOf(apply), apply.spec);
    if (addStatic) add(staticNameOf(nameOf(addStatic), this.nodeName), addStatic.spec);
    if (inject?.fault === 'stray-pod') add(qualified(inject.pod));
  }

  /** Throws unless every pod, container and volume that the step names has been declared. */
  check(step: Step, path: Path): void {
    const { removeFinalizers, removeStatic } = step;
    if (removeFinalizers) this.checkPod({ pod: removeFinalizers }, [...path, 'removeFinalizers']);
    if (removeStatic) {
      const pod = staticNameOf(qualified(removeStatic), this.nodeName);
      this.checkPod({ pod }, [...path, 'removeStatic']);
    }
    for (const action of ['delete', 'inject', 'expect'] as const) {
      const subject = step[action];
      if (subject && 'pod' in subject) this.checkPod(subject, [...path, action]);
    }
  }

  checkPod(subject: { pod?: string; container?: string; volume?: string }, path: Path): void {
    const { pod, container, volume } = subject;
    const specs = pod === undefined ? [...this.specs.values()].flat() : this.specsOf(pod, path);
    if (specs.length === 0) return;
    const complain = (kind: string, name: string | undefined, known: readonly string[]) => {
      if (name === undefined || known.includes(name)) return;
      const choices = known.length > 0 ? `; choose from ${[...new Set(known)].join(', ')}` : '';
      throw new Mistake([...path, kind], `there is no ${kind} named ${name}${choices}`);
    };
    const namesOf = (items: readonly { readonly name: string }[]) => items.map(({ name }) => name);
    complain('container', container, namesOf(specs.flatMap(containersOf)));
    complain('volume', volume, namesOf(specs.flatMap(({ volumes = [] }) => volumes)));
  }

  checkImage(image: string | undefined, path: Path): void {
    const containers = [...this.specs.values()].flat().flatMap(containersOf);
    if (image === undefined || containers.some((container) => container.image === image)) return;
    throw new Mistake([...path, 'image'], `no container has the image ${image}`);
  }

  private specsOf(pod: string, path: Path): PodSpec[] {
    const specs = this.specs.get(qualified(pod));
    if (specs) return specs;
    const known = [...this.specs.keys()].slice(0, 8).join(', ') || 'none';
    throw new Mistake(
      [...path, 'pod'],
      `there is no pod ${qualified(pod)}; the pods are: ${known}`,
    );
  }
}

/** `pathOf` says where a step was written, for scenarios put together from several documents. */
export function review(scenario: Scenario, root: Path, pathOf: (index: number) => Path): void {
  const cast = new Cast(nodeNameOf(scenario.node));
  for (const step of scenario.steps) cast.declare(step);

  let latest = '0s';
  for (const [index, step] of scenario.steps.entries()) {
    const path = pathOf(index);
    if (step.at !== undefined && spanOf(step.at) < spanOf(latest)) {
      const hint = 'times count from the start, and steps go in order';
      throw new Mistake([...path, 'at'], `${step.at} is before ${latest}: ${hint}`);
    }
    latest = step.at ?? latest;
    cast.check(step, path);
    if (step.inject?.fault === 'missing-image') {
      cast.checkImage(step.inject.image, [...path, 'inject']);
    }
  }
  for (const [index, program] of (scenario.programs ?? []).entries()) {
    cast.checkPod(program, [...root, 'programs', index]);
    cast.checkImage(program.image, [...root, 'programs', index]);
  }
}
