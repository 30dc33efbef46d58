// A node that has lost its tape waits until it knows its pods, and then leaves alone what is settled.
import type { Request, Step } from '../../engine/index.js';
import { isFinalPhase, isWanted } from '../world/records.js';
import type { World } from '../world/world.js';
import type { EndingAudit, Problems } from './audit.js';

export class TakeoverAudit implements EndingAudit {
  readonly name = 'takeover-is-quiet';
  readonly bears = 'api-partition';
  /** The pods whose last status the API had before. */
  private readonly settled: ReadonlySet<string | undefined>;

  constructor(private readonly world: World) {
    const ended = [...world.pods.values()].filter(
      ({ kind, object }) => kind === 'ordinary' && isFinalPhase(object?.status?.phase),
    );
    this.settled = new Set(ended.map(({ uid }) => uid));
  }

  *onStep({ records, calls }: Step): Problems {
    for (const record of records) {
      if (record.type !== 'pod.teardown-started' || record.reason !== 'orphaned') continue;
      const pod = this.world.findPod(record.pod.uid);
      yield pod?.removedAt === null && `${pod.fullName} is taken for an orphan`;
    }
    for (const { request } of calls) yield* this.auditCall(request);
  }

  private *auditCall(request: Request): Problems {
    const pod = 'pod' in request ? this.world.findPod(request.pod.uid) : undefined;
    if (request.kind === 'write-status' && this.settled.has(pod?.uid)) {
      yield `the final status of ${request.pod.name} is written over`;
    }
    if (request.kind !== 'delete-pod' || !pod?.mirrorOf || !isWanted(pod)) return;
    const isNeeded = this.world.findPod(pod.mirrorOf)?.removedAt === null;
    yield isNeeded && `the mirror of ${pod.fullName} is deleted`;
  }
}
