// What a pod's restart policy asks of the node, judged from the world alone.
import type { Run } from '../world/records.js';

/** It is `optional` where the answer depends on what the node had heard by the time of the exit. */
export type RestartExpectation = 'required' | 'forbidden' | 'optional';

/** A stop for a failed probe or a lost sandbox leads to a restart. One for a failed hook does not. */
function mayHaveBeenGivenUp({ spec, behaviour, exit, signalledAt, unpassedChecks }: Run): boolean {
  if (exit?.wasAdrift) return true;
  const failsHook = spec.lifecycle?.postStart && behaviour.failingHook === 'postStart';
  if (failsHook && !spec.livenessProbe && !spec.startupProbe) return false;
  return signalledAt !== null || unpassedChecks > 0;
}

/** Is a run that has ended to be followed by another, of the same image? */
export function restartAfter(run: Run): RestartExpectation {
  const { pod, role, exit } = run;
  const policy = pod.spec.restartPolicy ?? 'Always';
  if (role === 'sidecar') return 'required';
  if (run.isEndUntold) return 'optional';
  if (role === 'ephemeral' || policy === 'Never') return 'forbidden';
  if (exit?.code !== 0 || (role === 'app' && policy === 'Always')) return 'required';
  return mayHaveBeenGivenUp(run) ? 'optional' : 'forbidden';
}
