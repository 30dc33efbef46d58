# The real kubelet passes these too, unless a check says otherwise.

check_volume_updates() {
  k create configmap c --from-literal mode=fast --from-literal old=1
  start web '.metadata.labels.tier = "a" | mount({name: "c", configMap: {name: "c"}})
    | mount({name: "d", downwardAPI: {items: [{path: "labels", fieldRef: {fieldPath: "metadata.labels"}}]}})'
  local volumes; volumes=$(pod_directory web)/volumes
  k patch configmap c -p '{"data": {"mode": "slow", "old": null}}'
  k label pod web tier=b --overwrite
  wait_for 100 prints slow cat "$volumes/kubernetes.io~configmap/c/mode"
  wait_for 100 prints 'tier="b"' cat "$volumes/kubernetes.io~downward-api/d/labels"
  wait_for 5 test ! -L "$volumes/kubernetes.io~configmap/c/old"
}

check_volume_modes() {
  k create secret generic s --from-literal key=canary-7f3a9c
  is "$(run_once reader '.spec.securityContext = {runAsUser: 1000, fsGroup: 3000}
    | mount({name: "s", secret: {secretName: "s", items: [{key: "key", path: "deep/key", mode: 256}]}})
    | mount({name: "e", emptyDir: {medium: "Memory", sizeLimit: "1Mi"}})
    | run("touch /mnt/e/new; stat -Lc \"%a %g\" /mnt/s/deep/key; stat -c %g /mnt/e/new; wc -c </mnt/s/deep/key
      grep -c \"/mnt/s tmpfs ro\" /proc/mounts; grep -c \"/mnt/e tmpfs rw.*size=1024k\" /proc/mounts")')" '440 3000 3000 13 1 1'
}

check_no_swap() {
  mkdir /run/no-swap
  mount -t tmpfs -o noswap tmpfs /run/no-swap || return 0 # The kernel is older than 6.4.
  is "$(run_once memory 'mount({name: "e", emptyDir: {medium: "Memory"}}) | run("grep -c \"/mnt/e .*noswap\" /proc/mounts")')" 1
}

check_service_account_token() {
  k create serviceaccount robot
  start web '.spec.serviceAccountName = "robot" | mount({name: "t", projected: {sources: [{serviceAccountToken: {path: "token", audience: "vault"}}]}})'
  local token; token=$(cat "$(pod_directory web)/volumes/kubernetes.io~projected/t/token")
  is "$(jq -n --arg token "$token" '{apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: {token: $token, audiences: ["vault"]}}' |
    kubectl create -f - -o json | jq -r '.status.user | "\(.username) \(.extra["authentication.kubernetes.io/pod-name"][0])"')" "system:serviceaccount:$NS:robot web"
}

check_sub_path() {
  mkdir -p /run/sub-path/{volume,outside}
  ln -s ../outside /run/sub-path/volume/link
  k create configmap c --from-literal mode=fast
  local host='mount({name: "h", hostPath: {path: "/run/sub-path/volume"}})'
  is "$(run_once inside "$host"' | mount({name: "c", configMap: {name: "c"}}) | app.env = [{name: "PART", value: "b"}]
    | app.volumeMounts[0].subPathExpr = "a/$(PART)" | app.volumeMounts[1].subPath = "mode" | run("cat /mnt/c | tee /mnt/h/kept")')" fast
  local directory; directory=$(pod_directory inside)
  delete inside
  wait_for 30 test ! -e "$directory"
  is "$(cat /run/sub-path/volume/a/b/kept)" fast
  create escaping "$host"' | app.volumeMounts[0].subPath = "link/made"'
  until_container escaping '.state.waiting.reason == "CreateContainerConfigError"'
  [[ ! -e /run/sub-path/outside/made ]]
}

check_bind_mount() { # The kubelet would delete the file.
  start web 'mount({name: "e", emptyDir: {}})'
  local inside; inside=$(pod_directory web)/volumes/kubernetes.io~empty-dir/e/bound
  # On the volume's own file system, where device numbers give nothing away.
  mkdir /var/lib/precious "$inside"
  echo kept >/var/lib/precious/file
  mount --bind /var/lib/precious "$inside"
  delete web
  diagnosis() { kubetape explain $TAPE --pod "$NS/web" --json | jq -r '.findings[0].code'; }
  wait_for 40 prints volume-teardown-failed diagnosis
  is "$(cat /var/lib/precious/file)" kept
  umount "$inside"
  gone web
}
