// Everything that can happen next.
import type { ScenarioStep } from '../scenario/format.js';
import type { Simulation } from '../simulation.js';
import { isAlive } from '../world/records.js';

export interface Happening {
  /** Without one, time passes until something happens. */
  readonly step?: ScenarioStep;
  readonly is: 'ordinary' | 'scripted' | 'fault';
}

const ordinary = (step?: ScenarioStep): Happening => ({ step, is: 'ordinary' });
const fault = (step?: ScenarioStep): Happening => ({ step, is: 'fault' });

const ofCalls = ({ driver }: Simulation): Happening[] =>
  driver.wire.lockstep.calls().flatMap(({ choice, isAbandoned }) => {
    const answer = ordinary({ answer: choice });
    if (isAbandoned) return [answer];
    const error = fault({ answer: { ...choice, with: 'error' } });
    if (choice.call === 'list-runtime') return [answer, error];
    return [answer, error, fault({ answer: { ...choice, with: 'broken-connection' } })];
  });

/** A call that is left waiting is a slow one, and may time out. */
function waiting({ driver }: Simulation): Happening[] {
  if (!driver.engine) return [];
  const isIdle = driver.wire.lockstep.calls().every(({ isAbandoned }) => isAbandoned);
  return [isIdle ? ordinary() : fault()];
}

const ofNode = ({ driver }: Simulation): Happening[] =>
  driver.engine
    ? [
        fault({ inject: { fault: 'crash', for: 'never' } }),
        fault({ inject: { fault: 'reboot', for: '0s' } }),
      ]
    : [ordinary({ heal: 'crash' })];

const deaths = ({ world }: Simulation): Happening[] =>
  [...world.latest.values()].flatMap(({ fullName: pod, runs, sandboxes }) => [
    ...runs
      .filter(isAlive)
      .map(({ spec }) =>
        fault({ inject: { fault: 'container-death', pod, container: spec.name } }),
      ),
    ...(sandboxes.some(({ state }) => state === 'ready')
      ? [fault({ inject: { fault: 'sandbox-death', pod } })]
      : []),
  ]);

export const movesOf = (
  simulation: Simulation,
  scripted: ScenarioStep | undefined,
): Happening[] => [
  ...ofCalls(simulation),
  ...(scripted ? [{ step: scripted, is: 'scripted' } as const] : []),
  ...waiting(simulation),
  ...ofNode(simulation),
  ...deaths(simulation),
];
