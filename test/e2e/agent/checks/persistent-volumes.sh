# The real kubelet passes these too, unless a check says otherwise.

check_local_persistent_volume() {
  mkdir -p /run/disk/old
  claim data '{local: {path: "/run/disk"}, mountOptions: ["noexec"]}'
  start writer "$CLAIM"' | .spec.securityContext = {runAsUser: 1000, fsGroup: 3000}'
  k exec writer -- sh -c 'echo kept >/mnt/data/old/file && grep "/mnt/data .*noexec" /proc/mounts'
  is "$(run_once reader "$CLAIM"' | .spec.volumes[0].persistentVolumeClaim.readOnly = true | app.volumeMounts[0].subPath = "old"
    | run("cat /mnt/data/file; touch /mnt/data/more 2>/dev/null || echo refused")')" 'kept refused'
  local directory; directory=$(pod_directory writer)
  delete writer reader
  wait_for 60 test ! -e "$directory"
  is "$(stat -c %g /run/disk/old/file) $(cat /run/disk/old/file)" '3000 kept'
}

check_ephemeral_host_path_volume() {
  volume writer-data '{hostPath: {path: "/run/provisioned", type: "DirectoryOrCreate"}}'
  create writer "$ONCE"' | run("echo kept >/mnt/data/file") | mount({name: "data", ephemeral: {volumeClaimTemplate:
    {spec: {accessModes: ["ReadWriteOnce"], resources: {requests: {storage: "1Gi"}}}}}})'
  phase writer Succeeded
  local directory; directory=$(pod_directory writer)
  delete writer
  wait_for 60 test ! -e "$directory"
  is "$(cat /run/provisioned/file)" kept
}

check_unsupported_persistent_volume() { # The kubelet would try to mount it.
  claim data '{nfs: {server: "127.0.0.1", path: "/"}}'
  create waiter "$CLAIM"
  mount_fails 'does not support: nfs volumes'
  is "$(field waiter .status.phase)" Pending
  delete waiter
  gone waiter
}

alone_local_volume_after_a_crash() {
  mkdir /run/lasting
  claim data '{local: {path: "/run/lasting"}}'
  start writer "$CLAIM"' | run("echo run >>/mnt/data/runs; until [ -e /mnt/data/stop ]; do sleep 0.2; done; rm /mnt/data/stop")'
  local directory; directory=$(pod_directory writer)
  kill_node
  umount "$directory"/volumes/kubernetes.io~local-volume/* # as a reboot would
  touch /run/lasting/stop
  start_node
  until_container writer '.restartCount == 1 and .ready'
  kill_node
  delete writer --force --grace-period 0
  start_node
  wait_for 90 test ! -e "$directory"
  is "$(paste -sd' ' /run/lasting/runs)" 'run run'
}
