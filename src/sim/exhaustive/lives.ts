// What is explored: one pod, and what its user does to it.
import { InputError, type PodSpec } from '../../events/index.js';
import { isAbout } from '../manifests/programs.js';
import type { Study } from '../manifests/study.js';
import type { Scenario, ScenarioStep } from '../scenario/format.js';
import { qualifiedName } from '../scenario/manifest.js';
import { manifestOf } from '../workload/pods.js';

export interface Life extends Pick<Scenario, 'node' | 'programs'> {
  readonly name: string;
  /** Taken at the start. */
  readonly setUp: readonly ScenarioStep[];
  /** Taken in this order, each at every possible moment. */
  readonly script: readonly ScenarioStep[];
}

const WITH_VOLUME: PodSpec = {
  containers: [{ name: 'app', image: 'app:1', volumeMounts: [{ name: 'data' }] }],
  volumes: [{ name: 'data', emptyDir: {} }],
};

export const DEFAULT_LIFE: Life = {
  name: 'a pod with a volume',
  programs: [{ shutdownTakes: '5s' }],
  setUp: [],
  script: [{ apply: manifestOf('web', WITH_VOLUME) }, { delete: { pod: 'web' } }],
};

const isData = ({ apply }: ScenarioStep): boolean => apply !== undefined && apply.kind !== 'Pod';

/** Here a step has no time of its own, and what holds at one moment need not at another. */
function untimed(step: ScenarioStep): ScenarioStep[] {
  const action = Object.entries(step).filter(([key]) => !['at', 'wait', 'expect'].includes(key));
  return action.length > 0 ? [Object.fromEntries(action)] : [];
}

/** A scenario's own steps, or else the creation and deletion of each workload's pod, by itself. */
export const livesOf = ({ stagings, isScripted }: Study): Life[] =>
  stagings.flatMap(({ scenario: { node, programs, steps }, workloads }): Life | Life[] => {
    if (isScripted) {
      if (steps.some(({ inject, heal, answer }) => inject ?? heal ?? answer)) {
        throw new InputError('an exploration brings its own faults, and this scenario has some');
      }
      return { name: 'the scenario', node, programs, setUp: [], script: steps.flatMap(untimed) };
    }
    return workloads.map(({ kind, namespace, name, pod }) => ({
      name: `${kind} ${namespace}/${name}`,
      node,
      programs: programs?.filter((program) => isAbout(program, pod)),
      setUp: steps.filter(isData),
      script: [{ apply: pod }, { delete: { pod: qualifiedName(pod) } }],
    }));
  });
