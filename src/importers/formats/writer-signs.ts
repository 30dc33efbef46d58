// What the observations of a log say about who wrote it.
import type { NodeEvent } from '../../events/index.js';

export interface WriterSigns {
  facts: boolean;
  onePod: boolean;
  kubelet: boolean;
}

/** Any program's errors are unclassified. */
const isFact = ({ type }: NodeEvent): boolean => type !== 'node.complained';

/** A controller or a workload can log a line that a kubelet might have, but rarely one like this. */
const isAboutOnePod = (event: NodeEvent): boolean =>
  'pod' in event && (event.pod?.uid !== undefined || 'id' in event);

/** Any client of the API server fails to reach it in the kubelet's words. These are its own. */
const isAboutKubelet = (event: NodeEvent): boolean =>
  event.type === 'node.stopped' ||
  (event.type === 'node.impaired' && /^(?:pleg|network|image-gc)$/.test(event.subsystem));

/** Adds to the signs that earlier observations gave. */
export function noteWriter(log: {
  readonly shows: WriterSigns;
  readonly observations: readonly NodeEvent[];
}): WriterSigns {
  const { shows, observations } = log;
  shows.facts ||= observations.some(isFact);
  shows.onePod ||= observations.some(isAboutOnePod);
  shows.kubelet ||= observations.some(isAboutKubelet);
  return shows;
}
