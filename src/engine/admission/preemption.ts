// Making room for a critical pod (CriticalPodAdmissionHandler in kubelet 1.34).
import type { QosClass } from '../../events/index.js';
import { isStatic, type Pod } from '../../machines/index.js';
import { qosClassOf } from '../../projections/spec/resources.js';
import { requestOf, type AdmissionFailure } from './fit.js';

export const CRITICAL_PRIORITY = 2_000_000_000;

export const isCritical = (pod: Pod): boolean =>
  isStatic(pod) || pod.mirrorOf !== null || (pod.spec?.priority ?? 0) >= CRITICAL_PRIORITY;

/**
 * Settles what becomes of a pod that does not fit. Victims are stopped one at a time, and the pod
 * is considered again after each. `active` lists the pods that hold a share of the node.
 */
export type AdmissionFailureHandler = (
  pod: Pod,
  failures: readonly [AdmissionFailure, ...AdmissionFailure[]],
  active: () => readonly Pod[],
) => { readonly reject: AdmissionFailure } | { readonly preempt: readonly Pod[] };

type Shortfalls = readonly NonNullable<AdmissionFailure['shortfall']>[];

const after = (shortfalls: Shortfalls, victims: readonly Pod[]): Shortfalls =>
  shortfalls
    .map(({ resource, amount }) => ({
      resource,
      amount: victims.reduce((left, victim) => left - requestOf(victim.spec, resource), amount),
    }))
    .filter(({ amount }) => amount > 0);

/** How much of the shortfall this pod would leave uncovered. */
const distance = (shortfalls: Shortfalls, pod: Pod): number =>
  shortfalls.reduce((total, { resource, amount }) => {
    const left = Math.max(0, amount - requestOf(pod.spec, resource));
    return total + (left / amount) ** 2;
  }, 0);

function closestFirst(candidates: readonly Pod[], shortfalls: Shortfalls): Pod[] {
  const victims: Pod[] = [];
  const pool = [...candidates];
  for (
    let left = shortfalls;
    left.length > 0 && pool.length > 0;
    left = after(shortfalls, victims)
  ) {
    pool.sort(
      (a, b) =>
        distance(left, a) - distance(left, b) ||
        requestOf(a.spec, 'memory') - requestOf(b.spec, 'memory') ||
        requestOf(a.spec, 'cpu') - requestOf(b.spec, 'cpu'),
    );
    victims.push(...pool.splice(0, 1));
  }
  return victims;
}

/** As few as possible of each class, supposing that every pod of the lower classes could go. */
function chooseVictims(candidates: readonly Pod[], shortfalls: Shortfalls): Pod[] {
  const ofClass = (qosClass: QosClass): Pod[] =>
    candidates.filter(({ spec }) => spec && qosClassOf(spec) === qosClass);
  const [bestEffort, burstable] = [ofClass('BestEffort'), ofClass('Burstable')];
  const top = closestFirst(ofClass('Guaranteed'), after(shortfalls, [...bestEffort, ...burstable]));
  const middle = closestFirst(burstable, after(shortfalls, [...bestEffort, ...top]));
  const bottom = closestFirst(bestEffort, after(shortfalls, [...middle, ...top]));
  return [...bottom, ...middle, ...top];
}

function mayPreempt(pod: Pod, victim: Pod): boolean {
  const [ours, theirs] = [pod.spec?.priority, victim.spec?.priority];
  return !isCritical(victim) || (ours !== undefined && theirs !== undefined && ours > theirs);
}

export const preemptForCriticalPods: AdmissionFailureHandler = (pod, failures, active) => {
  if (!isCritical(pod)) return { reject: failures[0] };
  const incurable = failures.find((failure) => !failure.shortfall);
  if (incurable) return { reject: incurable };

  const shortfalls = failures.flatMap((failure) => failure.shortfall ?? []);
  const candidates = active().filter((victim) => mayPreempt(pod, victim));
  const uncovered = after(shortfalls, candidates);
  if (uncovered.length === 0) return { preempt: chooseVictims(candidates, shortfalls) };
  const missing = uncovered.map(({ resource, amount }) => `${resource}: ${amount}`).join(', ');
  const message = `No set of running pods can be preempted to reclaim ${missing}`;
  return { reject: { reason: 'UnexpectedAdmissionError', message } };
};
