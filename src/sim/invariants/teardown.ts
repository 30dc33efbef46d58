// What a node must have done before it lets go of something.
import { unreleasedResources, isAlive } from '../world/records.js';
import { invariant, type Invariant } from './invariant.js';

export const TEARDOWN_INVARIANTS: readonly Invariant[] = [
  invariant('released-before-deleted', {
    'deletion-requested': ({ pod, by }) => {
      const held = by === 'node' ? unreleasedResources(pod) : [];
      if (held.length === 0) return;
      return `the node deleted ${pod.fullName} from the API while ${held.join(', ')}`;
    },
  }),
  invariant('node-deletions-are-final', {
    'deletion-requested': ({ pod, by }) => {
      const graceSeconds = pod.object?.deletion?.graceSeconds ?? 0;
      if (by !== 'node' || graceSeconds === 0) return;
      return `the node left ${pod.fullName} terminating for ${graceSeconds}s, with nothing to stop`;
    },
  }),
  invariant('mounted-while-running', {
    'volume-unmounted': ({ pod, volume }) => {
      const run = pod.runs.find(isAlive);
      return run && `volume ${volume} of ${pod.fullName} was unmounted under ${run.spec.name}`;
    },
    'container-started': ({ pod, run }) => {
      const missing = run.spec.volumeMounts?.find(({ name }) => !pod.mounts.has(name));
      return missing && `${run.spec.name} of ${pod.fullName} started without ${missing.name}`;
    },
  }),
  invariant('network-released-before-removed', {
    'sandbox-removed': ({ pod, sandbox: { address } }) =>
      address === null
        ? undefined
        : `a sandbox of ${pod.fullName} was removed with its address, so ${address} has leaked`,
  }),
  invariant('one-network-per-pod', {
    'sandbox-started': ({ pod, sandbox }) => {
      const old = pod.sandboxes.find(
        (other) => other !== sandbox && (other.address !== null || other.state === 'ready'),
      );
      const held = old?.address ?? 'the host network';
      return old && `${pod.fullName} got a new sandbox while its last one still held ${held}`;
    },
  }),
  invariant('network-calls-never-overlap', {
    'network-call-began': ({ pod }) =>
      pod.networkCallsUnderWay > 1
        ? `two calls are changing the network of ${pod.fullName} at once`
        : undefined,
  }),
];
