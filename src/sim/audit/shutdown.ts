// A graceful shutdown stops every pod, and lets the machine go neither early nor late.
import type { Step } from '../../engine/index.js';
import { SECOND, type Micros } from '../../events/index.js';
import type { NodeState } from '../../machines/index.js';
import { isAlive, isFinalPhase, unreleasedResources, type WorldPod } from '../world/records.js';
import { SHUTDOWN_SECONDS, stopsLast } from '../world/shutdown.js';
import type { World } from '../world/world.js';
import { differs, type Problems } from './audit.js';

const SLACK = 2 * SECOND;

const runsAnything = ({ runs }: WorldPod): boolean => runs.some(isAlive);

/** A static pod only has its containers stopped, since it goes on after the boot. */
const isDown = (pod: WorldPod): boolean =>
  pod.kind === 'static' && pod.removedAt === null
    ? !runsAnything(pod)
    : unreleasedResources(pod).length === 0;

const isReported = ({ object, removedAt }: WorldPod): boolean =>
  !object || removedAt !== null || isFinalPhase(object.status?.phase);

export class ShutdownAudit {
  readonly name = 'shutdown-is-orderly';
  private since: Micros | null = null;
  private downSince: Micros | null = null;

  constructor(private readonly world: World) {}

  *onStep({ records }: Step, node: NodeState): Problems {
    const { clock } = this.world;
    const has = (type: string) => records.some((record) => record.type === type);
    if (has('node.shutdown-started')) this.since = clock.now;
    if (this.since === null || !node.live.shutdown) return;
    const took = clock.now - this.since;
    const pods = [...this.world.pods.values()].filter(({ uid }) => node.pods.get(uid)?.admission);
    const isAllDown = pods.every((pod) => isDown(pod) && isReported(pod));
    this.downSince = isAllDown ? (this.downSince ?? clock.now) : null;
    yield clock.now - (this.downSince ?? Infinity) > SLACK && 'the shutdown waits for nothing';

    for (const pod of pods.filter((each) => took > SLACK && !stopsLast(each))) {
      const runs = node.pods.get(pod.uid)?.containers ?? [];
      const spared = runs.find((run) => run.position.state === 'running' && !run.stopRequest);
      yield spared && `${spared.name} of ${pod.fullName} is not told to stop`;
    }
    if (!has('node.shutdown-finished')) return;
    const isEarly = took < SHUTDOWN_SECONDS.critical * SECOND - SLACK;
    const isUnwritable = ({ uid }: WorldPod) =>
      node.pods.get(uid)?.live.attempts.some(({ key }) => key === 'write-status');
    const left = pods.find((pod) => !isDown(pod) || (!isReported(pod) && !isUnwritable(pod)));
    yield isEarly && left && `the shutdown does not wait for ${left.fullName}`;
    const hasFailed = [...node.pods.values()].some(({ containers }) =>
      containers.some(({ position }) => position.state === 'running'),
    );
    yield differs('the shutdown failing', has('node.shutdown-failed'), hasFailed);
    this.since = null;
  }
}
