// Sorts the documents of the files that were given.
import { isRecord } from '../../events/index.js';
import { Mistake } from '../scenario/decoding.js';
import { readScenario, type Scenario } from '../scenario/format.js';
import { qualifiedName, type ClaimManifest, type DataManifest } from '../scenario/manifest.js';
import type { Located, YamlText } from '../scenario/yaml-text.js';
import { readManifestObject, type Workload } from './objects.js';

interface Contents {
  readonly own: Located<Scenario>;
  readonly workloads: readonly Workload[];
  readonly data: readonly DataManifest[];
  /** By `NAMESPACE/NAME`. */
  readonly claims: ReadonlyMap<string, ClaimManifest>;
  readonly skipped: Record<string, number>;
}

/** Workloads of two kinds may share a name, which their pods cannot. */
function withFreeName(workload: Workload, taken: ReadonlySet<string>): Workload {
  const { kind, pod } = workload;
  if (!taken.has(qualifiedName(pod))) return workload;
  const metadata = { ...pod.metadata, name: `${pod.metadata.name}-${kind.toLowerCase()}` };
  return withFreeName({ ...workload, pod: { ...pod, metadata } }, taken);
}

export function contentsOf(yaml: YamlText): Contents {
  let own: Located<Scenario> | undefined;
  // As with `kubectl apply`, an object that is given twice is as it was given last.
  const latest = new Map<string, Workload>();
  const data: DataManifest[] = [];
  const claims = new Map<string, ClaimManifest>();
  const skipped = new Map<string, number>();
  for (const { value, path } of yaml.values()) {
    if (!isRecord(value) || !('kind' in value)) {
      if (isRecord(value) && 'metadata' in value)
        throw new Mistake(path, 'this manifest has no kind');
      if (own) throw new Mistake(path, 'this is a second scenario, or a manifest with no kind');
      own = { value: readScenario(value, path), path };
      continue;
    }
    const object = readManifestObject(value, path);
    if (object.is === 'data') data.push(object.manifest);
    else if (object.is === 'claim') claims.set(qualifiedName(object.manifest), object.manifest);
    else if (object.is === 'other') skipped.set(object.kind, (skipped.get(object.kind) ?? 0) + 1);
    else {
      const { kind, namespace, name } = object.workload;
      latest.set(`${kind}/${namespace}/${name}`, object.workload);
    }
  }
  const taken = new Set<string>();
  const workloads = [...latest.values()].map((written) => {
    const workload = withFreeName(written, taken);
    taken.add(qualifiedName(workload.pod));
    return workload;
  });
  own ??= { value: { steps: [] }, path: [] };
  return { own, workloads, data, claims, skipped: Object.fromEntries(skipped) };
}
