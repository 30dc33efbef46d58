// Kubernetes gives its errors no codes. These few kinds change what a failure means for the state;
// why a step fails is the business of the catalogue of causes.

type ErrorKind = (error: string | undefined) => boolean;

const kind =
  (wording: RegExp): ErrorKind =>
  (error) =>
    error !== undefined && wording.test(error);

/** Waiting out a back-off or a deadline follows from a failure, and says nothing of its cause. */
export const isEcho = kind(/^back-off|^unmounted volumes|^timed out waiting for the condition/i);

/** These come back at once, and are common while a kubelet's caches fill or a disk is attached. */
export const isNotYet = kind(
  /failed to sync \w+ cache|not registered|not attached according to node status/,
);

export const isDuplicateObject = kind(/already exists/);

/** The kubelet repeats these for as long as they last, so even one is no lost race. */
export const isLastingSyncError = kind(/prepare dynamic resources|pod container exists/);

/** A DRA driver has not taken a pod's devices back. */
export const isUnprepareError = kind(/unprepare/i);

export const isSubpathError = kind(/subpath/);

/** StopPodSandbox kills whatever is left before it calls the network plugin. */
export const isKillError = kind(/failed to stop (?:\w+ )?container/);

/** Of the volume plugins only CSI is called over gRPC, so an error with a code is a driver's. */
export const rpcCodeOf = (error: string): string | undefined =>
  /rpc error: code = ([A-Za-z]{1,24}) /.exec(error)?.[1];

/** Marks a pasted line as what a crashing container wrote. */
export const CRASH_LEAD = 'CrashLoopBackOff: ';
