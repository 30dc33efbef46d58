// The names that a scenario has declared. A misspelt one would otherwise make a test pass idly.
import type { PodSpec } from '../../events/index.js';
import { isCallFault, subjectsOf, type Fault, type Subject } from '../faults.js';
import type { Program } from '../world/programs.js';
import { Mistake, type Path } from './decoding.js';
import type { DeleteStep, ScenarioStep } from './format.js';
import { containerSpecsOf, qualifiedName, type DataManifest } from './manifest.js';
import { staticNameOf } from './names.js';
import { qualified } from './values.js';

const PODS_LISTED_MAX = 8;

interface Mention {
  readonly pod?: string;
  readonly container?: string;
  readonly volume?: string;
}

function namesIn(spec: PodSpec, subject: Subject): string[] {
  if (subject === 'pod') return [];
  const items = subject === 'container' ? containerSpecsOf(spec) : (spec.volumes ?? []);
  return items.map(({ name }) => name);
}

function requireAmong(known: readonly string[], kind: string, name: string, path: Path): void {
  if (known.includes(name)) return;
  const choices = known.length > 0 ? `; choose from ${[...new Set(known)].join(', ')}` : '';
  throw new Mistake(path, `there is no ${kind} named ${name}${choices}`);
}

/** A fault may be set up for a pod that is yet to come, unless it has to kill something now. */
function mayComeEarly(fault: Fault): boolean {
  const isDeath = fault.fault === 'sandbox-death' || fault.fault === 'container-death';
  return !isDeath || fault.ifRunning === true;
}

const isAboutVolumes = (fault: Fault): boolean =>
  isCallFault(fault)
    ? fault.call !== undefined &&
      /-(?:volume|attachment)$/.test(fault.call) &&
      fault.call !== 'unstage-volume'
    : fault.fault === 'busy-mount';

export class DeclaredNames {
  /** Every spec that each pod's name has had. */
  private readonly specs = new Map<string, PodSpec[]>();
  private readonly data: Record<DataManifest['kind'], string[]> = { Secret: [], ConfigMap: [] };
  private readonly earlyFaults: { readonly fault: Fault; readonly path: Path }[] = [];
  private hasStrayVolume = false;

  constructor(private readonly nodeName: string) {}

  declare({ apply, addStatic, inject }: ScenarioStep): void {
    const add = (name: string, ...specs: PodSpec[]) =>
      this.specs.set(name, [...(this.specs.get(name) ?? []), ...specs]);
    if (apply?.kind === 'Pod') add(qualifiedName(apply), apply.spec);
    else if (apply && apply.kind !== 'PersistentVolumeClaim')
      this.data[apply.kind].push(qualifiedName(apply));
    if (addStatic) add(staticNameOf(qualifiedName(addStatic), this.nodeName), addStatic.spec);
    if (inject?.fault !== 'stray-pod') return;
    add(qualified(inject.pod));
    this.hasStrayVolume ||= inject.volume !== undefined;
  }

  /** Declares what the step makes, and throws if it acts on something not yet declared. */
  follow(step: ScenarioStep, path: Path): void {
    const { removeFinalizers, removeStatic, inject, expect } = step;
    this.declare(step);
    if (removeFinalizers) this.check({ pod: removeFinalizers }, [...path, 'removeFinalizers']);
    if (removeStatic) {
      const pod = staticNameOf(qualified(removeStatic), this.nodeName);
      this.check({ pod }, [...path, 'removeStatic']);
    }
    if (step.delete) this.checkDeletion(step.delete, [...path, 'delete']);
    if (expect && 'pod' in expect) this.check(expect, [...path, 'expect']);
    if (!inject) return;
    if (mayComeEarly(inject)) this.earlyFaults.push({ fault: inject, path: [...path, 'inject'] });
    else this.checkFault(inject, [...path, 'inject']);
  }

  /** After the last step: throws if a fault or a program names something that never came. */
  close(programs: readonly Program[], root: Path): void {
    for (const { fault, path } of this.earlyFaults) this.checkFault(fault, path);
    for (const [index, program] of programs.entries()) {
      const path = [...root, 'programs', index];
      this.check(program, path);
      if (program.image !== undefined) this.checkImage(program.image, path);
    }
  }

  private check(mention: Mention, path: Path): void {
    const specs = this.specsOf(mention.pod, path);
    if (specs.length === 0) return;
    for (const subject of ['container', 'volume'] as const) {
      const name = mention[subject];
      if (name === undefined) continue;
      const known = specs.flatMap((spec) => namesIn(spec, subject));
      requireAmong(known, subject, name, [...path, subject]);
    }
  }

  private checkDeletion(deletion: DeleteStep, path: Path): void {
    if ('pod' in deletion) return this.check(deletion, path);
    const kind = 'secret' in deletion ? 'Secret' : 'ConfigMap';
    const name = 'secret' in deletion ? deletion.secret : deletion.configMap;
    requireAmong(this.data[kind], kind, qualified(name), path);
  }

  private checkFault(fault: Fault, path: Path): void {
    if (fault.fault === 'missing-image') return this.checkImage(fault.image, path);
    if (fault.fault === 'stray-pod') return;
    if ('pod' in fault || 'volume' in fault) this.check(fault, path);
    if (isAboutVolumes(fault)) this.checkHasVolume('pod' in fault ? fault.pod : undefined, path);
    if (!isCallFault(fault) || fault.name === undefined) return;
    const specs = this.specsOf(fault.pod, path);
    if (specs.length === 0) return;
    const subjects = [...new Set(subjectsOf(fault.call))].filter((subject) => subject !== 'pod');
    const known = specs.flatMap((spec) => subjects.flatMap((subject) => namesIn(spec, subject)));
    requireAmong(known, subjects.join(' or '), fault.name, [...path, 'name']);
  }

  private checkHasVolume(pod: string | undefined, path: Path): void {
    if (pod === undefined && this.hasStrayVolume) return;
    const specs = this.specsOf(pod, path);
    if (specs.length === 0 || specs.some(({ volumes = [] }) => volumes.length > 0)) return;
    throw new Mistake(path, 'there is no volume for this fault to strike');
  }

  private checkImage(image: string, path: Path): void {
    const containers = this.specsOf(undefined, path).flatMap(containerSpecsOf);
    if (containers.some((container) => container.image === image)) return;
    throw new Mistake([...path, 'image'], `no container has the image ${image}`);
  }

  /** Those of one pod, or of all. A stray pod has none. */
  private specsOf(pod: string | undefined, path: Path): PodSpec[] {
    if (pod === undefined) return [...this.specs.values()].flat();
    const specs = this.specs.get(qualified(pod));
    if (specs) return specs;
    const known = [...this.specs.keys()].slice(0, PODS_LISTED_MAX).join(', ') || 'none';
    throw new Mistake(
      [...path, 'pod'],
      `there is no pod ${qualified(pod)}; the pods are: ${known}`,
    );
  }
}
