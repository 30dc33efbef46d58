// From files to what is simulated: any number of manifests, and at most one scenario document.
import assert from 'node:assert/strict';
import { Mistake, type Path } from '../scenario/decoding.js';
import type { Scenario, ScenarioStep } from '../scenario/format.js';
import { qualifiedName } from '../scenario/manifest.js';
import { nodeNameOf, staticNameOf } from '../scenario/names.js';
import { review } from '../scenario/review.js';
import { DEFAULT_NAMESPACE } from '../scenario/values.js';
import { YamlText, type TextFile } from '../scenario/yaml-text.js';
import type { Program } from '../world/programs.js';
import {
  claimFault,
  completion,
  missingClaims,
  missingData,
  noteInstantHooks,
  unhindered,
} from './assumptions.js';
import type { Assume, Assumption } from './assumptions.js';
import { contentsOf } from './contents.js';
import { flaggedPrograms, withCapacity } from './flags.js';
import { isJob, WORKLOAD_KINDS, type Workload } from './objects.js';
import { equipping, placeWorkloads, type ManifestPlacement } from './placement.js';
import { forPod, isAbout } from './programs.js';

/** One simulated node, and what is played on it. */
export interface Staging {
  readonly scenario: Scenario;
  /** Where each step was written, as `FILE:LINE`. */
  readonly places: readonly string[];
  readonly workloads: readonly Workload[];
}

export interface Study {
  readonly stagings: readonly [Staging, ...Staging[]];
  /** The user's steps say what happens. Otherwise the workloads are left to settle. */
  readonly isScripted: boolean;
  readonly assumed: readonly Assumption[];
  /** How many objects there were of each kind that has no bearing on a node. */
  readonly skipped: Readonly<Record<string, number>>;
}

export interface StudyOptions {
  /** Assume nothing that the manifests do not bring. */
  readonly strict?: boolean;
  /** Each as `KEY=VALUE,…`. */
  readonly program?: readonly string[];
  readonly capacity?: readonly string[];
  /** The caller goes on to drive the node, so it is scripted even without steps. */
  readonly isDriven?: boolean;
}

/** The pods that steps make are reported on like the others. */
function podsOfSteps(steps: readonly ScenarioStep[], nodeName: string): Workload[] {
  return steps.flatMap(({ apply, addStatic }) => {
    const written = apply?.kind === 'Pod' ? apply : addStatic;
    if (!written) return [];
    const { namespace = DEFAULT_NAMESPACE, name: given } = written.metadata;
    const name = addStatic ? staticNameOf(given, nodeName) : given;
    const pod = { ...written, metadata: { namespace, name } };
    return [{ kind: 'Pod', namespace, name, pod, programs: [], ownClaims: [] }];
  });
}

const onePerPod = (workloads: readonly Workload[]): Workload[] =>
  [
    ...new Map(workloads.toReversed().map((each) => [qualifiedName(each.pod), each])).values(),
  ].reverse();

function studyOf(yaml: YamlText, options: StudyOptions): Study {
  const { own, data, claims, skipped, ...contents } = contentsOf(yaml);
  const { steps } = own.value;
  if (steps.length + contents.workloads.length + (options.isDriven ? data.length : 0) === 0) {
    throw new Mistake([], `there is nothing to run: no steps, and no ${WORKLOAD_KINDS.join(', ')}`);
  }
  const isScripted = steps.length > 0 || options.isDriven === true;
  // A script may well leave out a bare pod's Secret on purpose.
  const mayAssume = ({ kind }: Workload) => !options.strict && !(isScripted && kind === 'Pod');
  const assumed = new Map<string, Assumption>();
  const assume: Assume = (kind, name) => assumed.set(`${kind} ${name}`, { kind, name });

  const workloads = contents.workloads.map((each) =>
    mayAssume(each) ? { ...each, pod: unhindered(each.pod, assume) } : each,
  );
  const applied = steps.flatMap(({ apply }) => apply ?? []);
  const scripted = applied.filter(
    (one) => one.kind !== 'Pod' && one.kind !== 'PersistentVolumeClaim',
  );
  const scriptedClaims = applied.filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const claimNames = new Set([...claims.keys(), ...scriptedClaims.map(qualifiedName)]);
  const allData = [
    ...data,
    ...missingData(workloads.filter(mayAssume), [...data, ...scripted], assume),
  ];
  const faultsOf = (workload: Workload): ScenarioStep[] =>
    missingClaims(workload, claimNames).flatMap((missing) => {
      if (options.strict) return claimFault(workload, missing);
      assume('PersistentVolumeClaim', `${workload.namespace}/${missing.claim}`);
      return [];
    });

  const stepPods = podsOfSteps(steps, nodeNameOf(own.value.node));
  const described = [
    ...workloads.flatMap((workload) => forPod(workload.programs, workload.pod)),
    ...(own.value.programs ?? []),
    ...(options.program ?? []).flatMap((text) =>
      flaggedPrograms(text, [...workloads, ...stepPods]),
    ),
  ];
  const programs = [
    ...workloads.filter(isJob).flatMap((job) => completion(job, described, assume)),
    ...described,
  ];

  for (const workload of workloads) noteInstantHooks(workload, described, assume);

  const base = (options.capacity ?? []).reduce(withCapacity, own.value.node ?? {});
  const equip = equipping(mayAssume, !options.strict);
  const isOneNode = isScripted || own.value.node !== undefined;

  const applying = (some: readonly Workload[]) => some.map(({ pod }) => ({ apply: pod }));
  const dataSteps = [...allData, ...claims.values()].map((manifest) => ({ apply: manifest }));
  const opening = [...dataSteps, ...applying(workloads)];
  const pathOf = (i: number): Path => [...own.path, 'steps', i - opening.length];
  review({ ...own.value, steps: [...opening, ...steps] }, own.path, pathOf);

  const stage = ({ node, workloads: placed }: ManifestPlacement): Staging => {
    const first = [...dataSteps, ...placed.flatMap(faultsOf), ...applying(placed)];
    const last = isScripted ? steps : [{ wait: 'settled' }];
    const isHere = (program: Program) =>
      isOneNode || placed.some(({ pod }) => isAbout(program, pod));
    const ownPlaces = steps.map((_, i) => yaml.placeOf(pathOf(opening.length + i)));
    return {
      scenario: {
        ...own.value,
        node,
        programs: programs.filter(isHere),
        steps: [...first, ...last],
      },
      places: [...first.map(() => ''), ...ownPlaces],
      workloads: onePerPod([...placed, ...stepPods]),
    };
  };
  const [first, ...others] = placeWorkloads(workloads, base, { equip, assume, isOneNode }).map(
    stage,
  );
  assert(first, 'there is a node, since there are steps or workloads');
  return { stagings: [first, ...others], isScripted, assumed: [...assumed.values()], skipped };
}

export function readStudy(files: readonly TextFile[], options: StudyOptions = {}): Study {
  const yaml = new YamlText(files);
  return yaml.locating(() => studyOf(yaml, options));
}

/** A scenario as it is written, on its one node. */
export const parseScenario = (text: string, file: string): Staging =>
  readStudy([{ file, text }], { isDriven: true }).stagings[0];
