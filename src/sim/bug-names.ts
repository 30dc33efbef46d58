/** Defects that the kubelet once had. The command's help lists them, so this file imports nothing. */
export const DEFECTS = {
  'delete-before-unmount': 'removes the API object while a volume is still mounted',
  'gc-skips-teardown': 'collects a dead sandbox without releasing its network',
  'restart-before-teardown': 'starts a new sandbox before the dead one’s network is released',
  'concurrent-network-ops': 'lets GC and the pod’s sync touch one pod’s network at once',
  'status-ignores-uid': 'writes a pod’s status onto its same-named successor',
  'graceful-mirror-delete': 'deletes mirror pods with a grace period',
  'ignores-spec-grace': 'kills at once when the deletion carries no grace period',
  'missed-init-secrets': 'overlooks secrets that only init containers reference',
  'competing-stats-readers': 'lets every reader advance the CPU usage baseline',
  'ready-despite-stale-pleg': 'keeps the node Ready while relisting hangs',
} as const;

export type BugName = keyof typeof DEFECTS;
