import { podKey, type Inventory, type NodeEvent, type PodRef } from '../../events/index.js';
import type { PodContext, PodDraft } from '../state.js';

/** What a pod's machine is told at its start. */
export interface PodInput {
  readonly ref: PodRef;
  readonly firstSeen: NodeEvent;
  readonly isLive: boolean;
  readonly listed: readonly Inventory[];
}

const NONE = [] as const;

const UNNAMED: PodInput = {
  ref: {},
  firstSeen: { type: 'pod.seen', pod: {}, at: 0 },
  isLive: false,
  listed: NONE,
};

export const newPodContext = ({
  ref,
  firstSeen,
  isLive,
  listed,
}: PodInput = UNNAMED): PodDraft => ({
  key: podKey(ref),
  ref,
  firstSeen,
  isLive,
  listed,
  lastSeenOnNode: null,
  lastApiContact: null,
  source: null,
  spec: null,
  createdAt: null,
  finalizers: NONE,
  finalizersReport: null,
  mirrorOf: null,
  addition: null,
  binding: null,
  lastResize: null,
  admission: null,
  start: null,
  stop: null,
  disruption: null,
  deletion: null,
  removal: null,
  reportedStatus: null,
  mirror: null,
  containers: [],
  volumes: [],
  sandboxes: [],
  failedSandboxIds: NONE,
  cgroup: null,
  termination: null,
  finish: null,
  directoryCleaned: null,
  milestones: NONE,
  errors: {},
  live: {
    inFlight: NONE,
    attempts: NONE,
    object: null,
    restarts: NONE,
    conditions: NONE,
    statusDigest: null,
    hasStatusDrifted: false,
    hold: null,
    pendingResize: null,
    resize: null,
  },
});

const copies = <Part>(parts: readonly Part[]): Part[] => parts.map((part) => ({ ...part }));

/** Copies everything that an action may change. Events and streaks never change. */
export const copyOf = (pod: PodContext): PodDraft => ({
  ...pod,
  containers: copies(pod.containers),
  volumes: copies(pod.volumes),
  sandboxes: copies(pod.sandboxes),
  errors: { ...pod.errors },
  live: { ...pod.live },
});
