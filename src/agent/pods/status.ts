// What a kubelet's pod status repeats from the manifest, which the engine is never shown.
import type { ContainerStatus, PodStatus } from '../../projections/status/shape.js';
import { containersOf, type PodManifest, type VolumeMount } from '../../node/pods/manifest.js';

interface DetailedStatus extends PodStatus {
  readonly observedGeneration: number | undefined;
}

const mountStatusOf = ({ name, mountPath, readOnly }: VolumeMount) => ({
  name,
  mountPath,
  ...(readOnly && { readOnly, recursiveReadOnly: 'Disabled' }),
});

function detailed(status: ContainerStatus, pod: PodManifest) {
  const container = containersOf(pod).find(({ name }) => name === status.name);
  return {
    ...status,
    volumeMounts: container?.volumeMounts?.map(mountStatusOf),
  };
}

const byName = (a: ContainerStatus, b: ContainerStatus): number => (a.name < b.name ? -1 : 1);

/** Init containers keep their order, and the others go by name, as clients that index them expect. */
export function withManifestDetails(status: PodStatus, pod: PodManifest): DetailedStatus {
  const detail = (container: ContainerStatus) => detailed(container, pod);
  const observedGeneration = pod.metadata.generation;
  return {
    ...status,
    observedGeneration,
    conditions: status.conditions.map((condition) => ({ ...condition, observedGeneration })),
    initContainerStatuses: status.initContainerStatuses?.map(detail),
    containerStatuses: status.containerStatuses.map(detail).sort(byName),
    ephemeralContainerStatuses: status.ephemeralContainerStatuses?.map(detail).sort(byName),
  };
}
