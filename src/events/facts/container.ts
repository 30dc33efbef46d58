import * as t from 'io-ts';
import { Integer, oneOf } from '../codec.js';
import { ContainerId, SandboxId } from '../ids.js';
import { fact, ofPod, withError } from './define.js';

export const ProbeKind = oneOf('startup', 'liveness', 'readiness');
export type ProbeKind = t.TypeOf<typeof ProbeKind>;

/** `id` names one run of a container. Before it has one, `name` alone means its next run. */
const which = { id: ContainerId, name: t.string };
const failure = { ...which, ...withError, reason: t.string };
const image = { image: t.string };

export const containerFacts = [
  /** A line showed that `id` is a container, and said nothing of its state. */
  fact('container.seen', ofPod, { ...which, sandboxId: SandboxId }),
  fact('container.pull-started', ofPod, { ...which, ...image }),
  fact('container.pulled', ofPod, {
    ...which,
    ...image,
    imageRef: t.string,
    wasPresent: t.boolean,
    /** As the kubelet measured it, and how much of that was a wait behind other pulls. */
    tookMicros: Integer,
    queuedMicros: Integer,
  }),
  /** `reason` is the kubelet's: `ErrImagePull`, `ImagePullBackOff`, `InvalidImageName`… */
  fact('container.pull-failed', ofPod, { ...failure, ...image }),
  fact('container.create-failed', ofPod, { ...failure, sandboxId: SandboxId }),
  fact('container.created', ofPod, {
    ...which,
    ...image,
    imageRef: t.string,
    sandboxId: SandboxId,
    attempt: Integer,
  }),
  fact('container.start-failed', ofPod, failure),
  /** `startedAt` and `finishedAt` are the runtime's times, where it was asked only later. */
  fact('container.started', ofPod, {
    ...which,
    ...image,
    attempt: Integer,
    startedAt: Integer,
    /** It was found running, so whoever started it also saw to its postStart hook. */
    adopted: t.boolean,
  }),
  /** Its restart is being delayed: `CrashLoopBackOff`. */
  fact('container.backed-off', ofPod, { ...which, delaySeconds: Integer }),
  fact('container.hook-failed', { ...ofPod, hook: oneOf('postStart', 'preStop') }, failure),

  /** One attempt of a probe failed. It takes several to reach a verdict. */
  fact('container.probe-failed', { ...ofPod, probe: ProbeKind }, { ...which, ...withError }),
  /** A probe's verdict. A failed liveness or startup verdict means a restart. */
  fact('container.probe-settled', { ...ofPod, probe: ProbeKind, passed: t.boolean }, which),

  fact('container.stop-requested', ofPod, {
    ...which,
    graceSeconds: Integer,
    /** Its image or its size was changed, so another run follows whatever the restart policy. */
    forUpdate: t.boolean,
  }),
  fact('container.stop-failed', ofPod, {
    ...failure,
    /** Its process has exited, but the runtime cannot finish with it. */
    exitUnhandled: t.boolean,
  }),
  /** The kernel killed one of its processes, for its own limit or for the whole node's sake. */
  fact('container.oom-killed', ofPod, {
    ...which,
    scope: oneOf('cgroup', 'node'),
    /** The cgroup that reached its limit, where the kernel names it. */
    cgroup: oneOf('container', 'pod', 'kubepods'),
    process: t.string,
    limitBytes: Integer,
    /** Absent for the kernel. */
    killer: t.string,
  }),
  fact('container.exited', ofPod, {
    ...which,
    exitCode: Integer,
    reason: t.string,
    finishedAt: Integer,
    attempt: Integer,
  }),
  fact('container.removed', ofPod, which),

  /**
   * PLEG and the runtime's shims do not say whether an id is a container's or a sandbox's. The
   * timeline works that out and replaces these two, so the machines never see them.
   */
  fact('task.started', { ...ofPod, id: t.string }),
  fact('task.exited', { ...ofPod, id: t.string }, { exitCode: Integer }),
] as const;
