import { defer, materialize, of, scan } from 'rxjs';
import type { ObservableNotification, OperatorFunction } from 'rxjs';
import type { PodKey } from '../events/index.js';
import type { Frame, Pod } from '../machines/index.js';

/**
 * Derives a view from the stream of frames, synchronously, one value for each frame. A frame's
 * state is only valid until the next one, so a projection that remembers must copy.
 */
export type Projection<View> = OperatorFunction<Frame, View>;

/** One view for each pod that has one. Only the pods that a frame changed are looked at again. */
export function perPod<View>(
  derive: (pod: Pod, frame: Frame) => View | undefined,
): Projection<ReadonlyMap<PodKey, View>> {
  return (frames) =>
    defer(() => {
      const accumulate = (views: Map<PodKey, View>, frame: Frame, index: number) => {
        for (const key of frame.forgotten) views.delete(key);
        // A late subscriber has missed the earlier changes, so its first frame covers every pod.
        for (const pod of index === 0 ? frame.node.pods.values() : frame.changed) {
          const view = derive(pod, frame);
          if (view === undefined) views.delete(pod.key);
          else views.set(pod.key, view);
        }
        return views;
      };
      return frames.pipe(scan(accumulate, new Map<PodKey, View>()));
    });
}

/** The value that a projection gives for one frame by itself. */
export function project<View>(projection: Projection<View>, frame: Frame): View {
  const outcomes: ObservableNotification<View>[] = [];
  of(frame)
    .pipe(projection, materialize())
    .subscribe((outcome) => outcomes.push(outcome));
  const [first] = outcomes;
  if (first?.kind === 'N') return first.value;
  throw first?.kind === 'E' ? first.error : new Error('The projection gave no value for the frame');
}
