// Notices when an injected error has kept failing the same piece of a pod's work.
import type { Request, RequestKind } from '../../engine/index.js';
import { SECOND, type Micros } from '../../events/index.js';
import type { WorldPod } from '../world/records.js';

/** The calls without which a pod cannot start, be seen to start, be resized or leave the API. */
const HOLDING: ReadonlySet<RequestKind> = new Set([
  'create-cgroup',
  'resolve-volume',
  'await-attachment',
  'stage-volume',
  'update-cgroup',
  'update-container',
  'mount-volume',
  'run-sandbox',
  'pull-image',
  'create-container',
  'stop-container',
  'stop-sandbox',
  'unmount-volume',
  'remove-cgroup',
  'write-status',
  'delete-pod',
  'create-mirror',
] as const);

const REFUSALS_MIN = 4;
const LASTING = 30 * SECOND;

interface Refusals {
  readonly error: string;
  readonly since: Micros;
  count: number;
}

export class LastingErrors {
  private readonly refusals = new Map<string, Refusals>();

  constructor(private readonly onLasting: (pod: WorldPod, error: string) => void) {}

  /** `error` is what this call is about to be refused with, if anything. */
  note(pod: WorldPod, request: Request, error: string | undefined, now: Micros): void {
    if (error === undefined && this.refusals.size === 0) return;
    if (!HOLDING.has(request.kind)) return;
    // A cgroup holds up only a pod that is waiting to leave the API.
    const isLeaving = pod.removedAt === null && pod.object?.deletion;
    if (request.kind === 'remove-cgroup' && !isLeaving) return;
    const part = 'id' in request ? request.id : 'name' in request ? request.name : '';
    const key = `${pod.uid} ${request.kind} ${part}`;
    const before = this.refusals.get(key);
    if (error === undefined) return void this.refusals.delete(key);
    if (before?.error !== error)
      return void this.refusals.set(key, { error, since: now, count: 1 });
    // By now the node has heard every earlier refusal.
    if (before.count >= REFUSALS_MIN && now - before.since >= LASTING) {
      this.refusals.delete(key);
      this.onLasting(pod, error);
    }
    before.count += 1;
  }

  /** A node that has crashed may have lost the refusals that it heard. */
  clear(): void {
    this.refusals.clear();
  }
}
