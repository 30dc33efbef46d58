// The main job, in small: what is concluded from a part of the facts must be true, and no less than
// they prove.
import type { ExactInvariant } from '../audit.js';
import { stepOfCall } from '../work-under-way.js';
import { readingOf } from './reading.js';
import { auditHoldings, auditStatus } from './status.js';
import { auditMirror, auditNetwork, auditSteps } from './steps.js';
import { auditDeletion, auditTiming } from './timing.js';

export const EVIDENCE_AUDIT: ExactInvariant = {
  name: 'evidence-is-read-truly',
  *onCall(call, audited) {
    const step = audited.evidence && stepOfCall(call);
    const reading = step && readingOf(audited);
    if (reading) yield* auditSteps(reading, step);
  },
  *atRest(audited) {
    const reading = readingOf(audited);
    if (!reading) return;
    for (const audit of [
      auditSteps,
      auditNetwork,
      auditMirror,
      auditStatus,
      auditHoldings,
      auditTiming,
    ]) {
      yield* audit(reading);
    }
  },
  *onceGone(audited) {
    const reading = readingOf(audited);
    if (reading)
      for (const audit of [auditSteps, auditNetwork, auditStatus, auditDeletion])
        yield* audit(reading);
  },
};
