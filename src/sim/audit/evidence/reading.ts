import type { Pod } from '../../../machines/index.js';
import type { PodUnderAudit } from '../audit.js';
import type { PartialEvidence } from './sources.js';

/** A pod under audit, and what is made of it from evidence alone. */
export interface SecondReading extends PodUnderAudit {
  readonly evidence: PartialEvidence;
  readonly read: Pod;
}

export function readingOf(audited: PodUnderAudit): SecondReading | undefined {
  const { evidence } = audited;
  const read = evidence?.pod;
  return evidence && read && { ...audited, evidence, read };
}

export const showsStop = (evidence: PartialEvidence): boolean =>
  evidence.shows(/^pod\.(deletion-requested|removed|rejected|evicted|preempted)/);

/** Has the node said, or shown by going on to the volumes, that nothing of the pod runs? */
export const showsEnd = (evidence: PartialEvidence): boolean =>
  evidence.shows(/^pod\.finished|^volume\.unmount/);

export const showsRunning = ({ facts }: PartialEvidence): boolean =>
  facts.some((fact) => fact.type === 'pod.status-reported' && fact.phase === 'Running');
