// A scenario is plain data, in the shape of its YAML. The random workload is one too.
import * as t from 'io-ts';
import { unknownWord } from '../../engine/index.js';
import { EnumType, isRecord, oneOf, Phase, struct, Taint } from '../../events/index.js';
import { FINDING_CODES } from '../../diagnosis/finding.js';
import { AnswerStep, FAULTS, isCallFault, isFaultName, subjectsOf } from '../faults.js';
import type { CallFault, Fault, FaultName } from '../faults.js';
import { ADDRESSES_MAX } from '../world/addresses.js';
import { Program } from '../world/programs.js';
import { Mistake, read, readExactly, type Path } from './decoding.js';
import { readManifest, readPod, type Manifest, type ScenarioPod } from './manifest.js';
import { Duration, integerFrom, Name, PodName, Quantity } from './values.js';

const SEED_MAX = 2 ** 48;
export const Seed = integerFrom(0, SEED_MAX);
const Count = integerFrom(0, 1_000_000);

export const NodeSettings = struct(
  {},
  {
    name: Name,
    cpu: Quantity,
    memory: Quantity,
    pods: Count,
    /** Extended resources and huge pages. */
    resources: t.record(t.string, Quantity),
    addresses: integerFrom(1, ADDRESSES_MAX),
    labels: t.record(t.string, t.string),
    taints: t.readonlyArray(Taint),
    evictsCriticalPods: t.boolean,
    /** The runtime reports exits as they happen, so the node need not list it every second. */
    runtimeEvents: t.boolean,
    /** Whether probes and restarts come when a kubelet's could, or when the engine's own do. */
    timing: oneOf('kubelet', 'engine'),
    /** The exact invariants apply too, until a fault hides something from the node. */
    audited: t.boolean,
  },
);
export type NodeSettings = t.TypeOf<typeof NodeSettings>;

const PodDeletion = struct({ pod: PodName }, { graceSeconds: Count });
const SecretDeletion = struct({ secret: PodName });
const ConfigMapDeletion = struct({ configMap: PodName });
export type DeleteStep = t.TypeOf<
  typeof PodDeletion | typeof SecretDeletion | typeof ConfigMapDeletion
>;

const OfPod = struct(
  { pod: PodName },
  {
    exists: t.boolean,
    terminating: t.boolean,
    phase: Phase,
    reason: t.string,
    ready: t.boolean,
    mounts: t.readonlyArray(t.string),
    hasAddress: t.boolean,
  },
);
const OfContainer = struct(
  { pod: PodName, container: t.string },
  {
    state: oneOf('waiting', 'running', 'exited'),
    reason: t.string,
    ready: t.boolean,
    restarts: Count,
    exitCode: integerFrom(0, 255),
    killed: t.boolean,
  },
);
const OfNode = struct({ nodeReady: t.boolean });
const OfFinding = struct(
  { finding: new EnumType(FINDING_CODES) },
  { pod: PodName, state: oneOf('open', 'resolved', 'absent') },
);
export type FindingExpectation = t.TypeOf<typeof OfFinding>;
export type Expectation = t.TypeOf<
  typeof OfPod | typeof OfContainer | typeof OfNode | typeof OfFinding
>;

export interface Actions {
  readonly apply: Manifest;
  readonly delete: DeleteStep;
  readonly removeFinalizers: string;
  readonly addStatic: ScenarioPod;
  readonly removeStatic: string;
  readonly setTaints: readonly Taint[];
  /** A reader of that name asks for the CPU usage of every container. */
  readonly scrape: string;
  readonly inject: Fault;
  readonly heal: FaultName | 'all';
  readonly answer: AnswerStep;
  readonly expect: Expectation;
  /** For a duration, or until every pod's probes and back-offs have `settled`. */
  readonly wait: string;
}

/** One action, and its time since the start. Without a time it follows the step before at once. */
export type ScenarioStep = { readonly at?: string } & Partial<Actions>;

export interface Scenario {
  readonly description?: string;
  readonly seed?: number;
  readonly node?: NodeSettings;
  readonly programs?: readonly Program[];
  readonly steps: readonly ScenarioStep[];
  /** After the last step: heal every fault, let the node settle, delete everything, look for leaks. */
  readonly converge?: boolean;
}

type Reader<Value> = (value: unknown, path: Path) => Value;

const exactly =
  <Value>(codec: t.Type<Value>): Reader<Value> =>
  (value, path) =>
    readExactly(codec, value, path);

const has = (value: unknown, key: string): boolean => isRecord(value) && key in value;

const readDeletion: Reader<DeleteStep> = (value, path) => {
  if (typeof value === 'string') return { pod: read(PodName, value, path) };
  if (has(value, 'secret')) return readExactly(SecretDeletion, value, path);
  if (has(value, 'configMap')) return readExactly(ConfigMapDeletion, value, path);
  return readExactly(PodDeletion, value, path);
};

function refuseIdleFilters({ call, pod, name }: CallFault, path: Path): void {
  const subjects = subjectsOf(call);
  if (pod !== undefined && subjects.length === 0) {
    throw new Mistake([...path, 'pod'], `${call} is not about a pod, so this would never strike`);
  }
  if (name !== undefined && subjects.every((subject) => subject === 'pod')) {
    throw new Mistake([...path, 'name'], `${call} names no container or volume to choose by`);
  }
}

const readFault: Reader<Fault> = (value, path) => {
  if (typeof value === 'string') return readFault({ fault: value }, path);
  const { fault } = read(struct({ fault: t.string }), value, path);
  if (!isFaultName(fault)) {
    throw new Mistake([...path, 'fault'], unknownWord('fault', fault, Object.keys(FAULTS)));
  }
  const decoded = readExactly<Fault>(FAULTS[fault], value, path);
  if (isCallFault(decoded)) refuseIdleFilters(decoded, path);
  return decoded;
};

const readExpectation: Reader<Expectation> = (value, path) => {
  for (const [key, field] of Object.entries(isRecord(value) ? value : {})) {
    if (field === undefined) throw new Mistake([...path, key], `${key} has no value`);
  }
  if (has(value, 'finding')) return readExactly(OfFinding, value, path);
  if (has(value, 'nodeReady')) return readExactly(OfNode, value, path);
  const expectation = has(value, 'container')
    ? readExactly(OfContainer, value, path)
    : readExactly(OfPod, value, path);
  if (Object.keys(expectation).every((key) => key === 'pod' || key === 'container')) {
    throw new Mistake(path, 'this expects nothing: add a key such as phase, ready or state');
  }
  return expectation;
};

const Healable = new EnumType(['all' as const, ...Object.keys(FAULTS).filter(isFaultName)]);

const ACTIONS: { readonly [Name in keyof Actions]: Reader<Actions[Name]> } = {
  apply: readManifest,
  delete: readDeletion,
  removeFinalizers: exactly(PodName),
  addStatic: readPod,
  removeStatic: exactly(PodName),
  setTaints: exactly(t.readonlyArray(Taint)),
  scrape: exactly(t.string),
  inject: readFault,
  heal: exactly(Healable),
  answer: exactly(AnswerStep),
  expect: readExpectation,
  wait: (value, path) => (value === 'settled' ? value : read(Duration, value, path)),
};

const isAction = (key: string): key is keyof Actions => Object.hasOwn(ACTIONS, key);

export function readStep(value: unknown, path: Path): ScenarioStep {
  if (!isRecord(value)) throw new Mistake(path, 'a step should be an object, such as delete: web');
  const { at, ...actions } = value;
  const time = at === undefined ? {} : { at: read(Duration, at, [...path, 'at']) };
  const [action, another] = Object.keys(actions);
  if (action === undefined && at !== undefined) return time;
  if (action === undefined) throw new Mistake(path, 'this step is empty');
  for (const key of Object.keys(actions).filter((key) => !isAction(key))) {
    throw new Mistake([...path, key], unknownWord('action', key, Object.keys(ACTIONS)));
  }
  if (another !== undefined || !isAction(action)) {
    throw new Mistake([...path, another ?? action], 'a step has one action: start another with -');
  }
  return { ...time, [action]: ACTIONS[action](actions[action], [...path, action]) };
}

const Outline = struct(
  {},
  {
    description: t.string,
    seed: Seed,
    node: NodeSettings,
    programs: t.readonlyArray(Program),
    steps: t.readonlyArray(t.unknown),
    converge: t.boolean,
  },
);

export function readScenario(value: unknown, path: Path = []): Scenario {
  const { steps = [], ...settings } = readExactly(Outline, value, path);
  return { ...settings, steps: steps.map((step, i) => readStep(step, [...path, 'steps', i])) };
}
