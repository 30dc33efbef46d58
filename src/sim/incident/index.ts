// Turns a diagnosed incident into a scenario that ends with the same finding.
import { InputError, type PodSpec } from '../../events/index.js';
import { podName } from '../../projections/names.js';
import { ENDINGS, type Finding } from '../../diagnosis/diagnose.js';
import type { Pod } from '../../machines/index.js';
import { play } from '../run.js';
import type { FindingExpectation, Scenario, ScenarioStep } from '../scenario/format.js';
import type { ScenarioPod } from '../scenario/manifest.js';
import { nodeNameOf, staticNameOf } from '../scenario/names.js';
import { DEFAULT_NAMESPACE } from '../scenario/values.js';
import { parseScenario } from '../manifests/study.js';
import { printScenario } from '../scenario/print.js';
import { nameOr, portableSpecOf, sketchOf, suppliesFor } from './manifests.js';
import { RECIPES, type Case, type Recipe } from './recipes.js';

const STARTED_BY_SECONDS = 30;
const WAIT_SECONDS_DEFAULT = 120;
/** Past the longest back-off, and the time that a pressure condition takes to clear. */
const RECOVERY_SECONDS = 360;

/** Findings that hold pods up, but are expected of the node: which pods they name can differ. */
const OF_THE_NODE =
  /^(pleg-unhealthy|(runtime|api)-unreachable|network-not-ready|node-(pressure|rebooted))$/;

export const canReproduce = ({ code }: Finding): boolean => code in RECIPES;

const at = (seconds: number, steps: readonly ScenarioStep[]): ScenarioStep[] =>
  steps.map((step, index) => (index === 0 ? { at: `${seconds}s`, ...step } : step));

function arrivalOf({ pod, spec }: Case, recipe: Recipe): ScenarioStep[] {
  const [namespace, name = ''] = pod.split('/');
  const metadata = { namespace, name, finalizers: recipe.finalizers };
  const manifest: ScenarioPod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    spec: recipe.spec ?? spec,
  };
  if (recipe.source === 'absent') return [];
  if (recipe.source === 'file') return [{ addStatic: manifest }];
  return [...suppliesFor(manifest), { apply: manifest }];
}

function verdictOf({ finding, pod }: Case, recipe: Recipe): ScenarioStep[] {
  const { code } = finding;
  const expect = (state: FindingExpectation['state']): ScenarioStep => {
    const isOfNode = OF_THE_NODE.test(code) || recipe.source === 'absent';
    return { expect: { finding: code, pod: isOfNode ? undefined : pod, state } };
  };
  const shownAt = STARTED_BY_SECONDS + (recipe.waitSeconds ?? WAIT_SECONDS_DEFAULT);
  if (recipe.mendsItself) return at(shownAt, [expect('resolved')]);
  if (finding.state === 'open') return at(shownAt, [expect('open')]);
  const isPodsOwn = recipe.program ?? (ENDINGS.includes(code) || code === 'resize-stalled');
  const cure: ScenarioStep[] = [{ heal: 'all' }, ...(isPodsOwn ? [{ delete: { pod } }] : [])];
  return [
    ...at(shownAt, [expect('open'), ...cure]),
    ...at(shownAt + RECOVERY_SECONDS, [expect('resolved')]),
  ];
}

function compose(finding: Finding, seen: Pod | undefined, spec: PodSpec, node: string): Scenario {
  const recipeFor = (pod: string) => RECIPES[finding.code]?.({ finding, seen, pod, spec }) ?? {};
  const namespace = nameOr(seen?.ref.namespace, DEFAULT_NAMESPACE);
  const plainName = `${namespace}/${nameOr(seen?.ref.name, 'victim')}`;
  const pod = recipeFor(plainName).source === 'file' ? staticNameOf(plainName, node) : plainName;
  const incident = { finding, seen, pod, spec };
  const recipe = recipeFor(pod);
  return {
    description: `${seen ? `${podName(seen.ref)}: ` : ''}${finding.summary}`,
    node: { name: node, ...recipe.node },
    programs: recipe.program && [{ pod, ...recipe.program }],
    converge: false,
    steps: [
      ...(recipe.before ?? []),
      ...arrivalOf(incident, recipe),
      ...at(STARTED_BY_SECONDS, recipe.then ?? []),
      ...verdictOf(incident, recipe),
    ],
  };
}

/** Why the text does not reproduce its finding, if it does not. */
function flawIn(text: string): string | undefined {
  try {
    return play(parseScenario(text, 'scenario').scenario, { seed: 1 }).breach?.message;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/**
 * The scenario as YAML, played once to prove it. The pod keeps its real spec unless that gets in
 * the way, as a request for more CPU than the simulated node has would.
 */
export function scenarioFor(finding: Finding, seen: Pod | undefined, node: string | null): string {
  const nodeName = nameOr(node, nodeNameOf(undefined));
  let flaw: string | undefined;
  for (const spec of [portableSpecOf(seen), sketchOf(seen), sketchOf(undefined)]) {
    if (!spec) continue;
    const text = printScenario(compose(finding, seen, spec, nodeName));
    flaw = flawIn(text);
    if (flaw === undefined) return text;
  }
  throw new InputError(`the simulator could not reproduce this ${finding.code}: ${flaw}`);
}
