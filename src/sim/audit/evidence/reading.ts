import type { Pod } from '../../../machines/index.js';
import type { PodUnderAudit } from '../audit.js';
import type { Evidence } from './sources.js';

/** A pod under audit, and what is made of it from evidence alone. */
export interface Reading extends PodUnderAudit {
  readonly evidence: Evidence;
  readonly read: Pod;
}

export function readingOf(audited: PodUnderAudit): Reading | undefined {
  const { evidence } = audited;
  const read = evidence?.pod;
  return evidence && read && { ...audited, evidence, read };
}

export const showsStop = (evidence: Evidence): boolean =>
  evidence.shows(/^pod\.(deletion-requested|removed|rejected|evicted|preempted)/);

/** Has the node said, or shown by going on to the volumes, that nothing of the pod runs? */
export const showsEnd = (evidence: Evidence): boolean =>
  evidence.shows(/^pod\.finished|^volume\.unmount/);

export const showsRunning = ({ facts }: Evidence): boolean =>
  facts.some((fact) => fact.type === 'pod.status-reported' && fact.phase === 'Running');
