import { isRight } from 'fp-ts/lib/Either.js';
import type { Observation } from '../../engine/index.js';
import { decode } from '../../events/index.js';
import { fieldsOf } from '../pods/defaults.js';
import { PodManifest } from '../pods/manifest.js';

interface Entry {
  readonly object: unknown;
  manifest?: PodManifest;
}

function podsIn(observation: Observation): readonly unknown[] {
  if (observation.type === 'pods-listed') return observation.pods;
  const isOne = observation.type === 'pod-changed' || observation.type === 'pod-deleted';
  return isOne ? [observation.pod] : [];
}

/**
 * Each pod as its source last gave it. It outlives the pod's removal from the source, since a
 * force-deleted pod still has hooks to run.
 */
export class PodObjects {
  private readonly entries = new Map<string, Entry>();

  /** Returns the UIDs that it has news of. */
  take(observations: readonly Observation[]): string[] {
    return observations.flatMap(podsIn).flatMap((object) => {
      const { uid } = fieldsOf(fieldsOf(object).metadata);
      if (typeof uid !== 'string') return [];
      if (this.entries.get(uid)?.object !== object) this.entries.set(uid, { object });
      return uid;
    });
  }

  forget(uid: string): void {
    this.entries.delete(uid);
  }

  object(uid: string): unknown {
    return this.entries.get(uid)?.object;
  }

  manifest(uid: string): PodManifest | undefined {
    const entry = this.entries.get(uid);
    if (!entry || entry.manifest) return entry?.manifest;
    const decoded = decode(PodManifest, entry.object);
    if (isRight(decoded)) entry.manifest = decoded.right;
    return entry.manifest;
  }
}
