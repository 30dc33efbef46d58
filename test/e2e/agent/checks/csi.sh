# The real kubelet passes these too, unless a check says otherwise.

calls() { jq -c --arg id "$NS-$2" "select(.volumeId == \$id) | ${3:-.}" "/run/csi/$1/calls"; } # DRIVER CLAIM [FILTER]
in_use() { prints "^$NS-$1\"" kubectl get node node-1 -o 'jsonpath={.status.volumesInUse}'; }  # CLAIM
attached() { [[ -e /run/csi/$DISK/attached/$NS-$1 ]]; }                                        # CLAIM
released() { # CLAIM: it comes to be detached, in the right order, and leaves nothing on the node
  wait_for 60 fails attached "$1"
  fails in_use "$1"
  fails grep "/volumes/$NS-$1 " /proc/self/mountinfo
  fails grep -rs --include vol_data.json "\"$NS-$1\"" /var/lib/kubelet/{pods,plugins}
  fails grep "$NS-$1" <(violations)
}
secret_ref() { echo "{name: \"$1\", namespace: \"$NS\"}"; }

check_csi_shared_volume() {
  start_storage
  k create secret generic stage --from-literal key=canary-7f3a9c
  k create secret generic publish --from-literal key=another
  csi_claim data $DISK "{mountOptions: [\"noexec\"], csi: {volumeAttributes: {tier: \"fast\"},
    nodeStageSecretRef: $(secret_ref stage), nodePublishSecretRef: $(secret_ref publish)}}"
  start writer "$CLAIM"' | .spec.securityContext = {runAsUser: 1000, fsGroup: 3000}'
  k exec writer -- sh -c 'mkdir /mnt/data/part && echo kept >/mnt/data/part/file && grep "/mnt/data .*noexec" /proc/mounts'
  start reader "$CLAIM"' | .spec.volumes[0].persistentVolumeClaim.readOnly = true | app.volumeMounts[0].subPath = "part"'
  is "$(calls $DISK data '[.verb, .secrets.key, .readonly, .volumeContext.tier, .volumeCapability.accessMode.mode]' | uniq | paste -sd' ')" \
    "$(printf '[%s,"fast","SINGLE_NODE_MULTI_WRITER"]\n' '"stage","canary-7f3a9c",null' '"publish","another",'{false,true} | paste -sd' ')"
  is "$(jq -r '"\(.driverName) \(.specVolID) \(.volumeLifecycleMode)"' "$(pod_directory reader)/volumes/kubernetes.io~csi/$NS-data/vol_data.json")" \
    "$DISK $NS-data Persistent"
  delete writer
  gone writer
  in_use data
  is "$(k exec reader -- sh -c 'cat /mnt/data/file; touch /mnt/data/more 2>/dev/null || echo refused' | paste -sd' ')" 'kept refused'
  delete reader
  released data
  is "$(stat -c %g "/run/csi/$DISK/volumes/$NS-data/part/file")" 3000
}

check_csi_inline_volume() {
  start_storage
  k create serviceaccount robot
  k create secret generic login --from-literal key=canary-7f3a9c
  start web '.spec.serviceAccountName = "robot" | .spec.securityContext = {runAsUser: 1000, fsGroup: 3000}
    | mount({name: "data", csi: {driver: "'$SHARE'", volumeAttributes: {class: "vault"}, nodePublishSecretRef: {name: "login"}}})'
  k exec web -- touch /mnt/data/file
  local id request directory
  id=$(uid web) directory=$(pod_directory web)
  request=$(grep -m1 "$id" /run/csi/$SHARE/calls)
  is "$(jq -r '[.volumeId, .secrets.key, (.volumeContext | .class, .["csi.storage.k8s.io/" + ("pod.name", "serviceAccount.name", "ephemeral")])] | join(" ")' <<<"$request")" \
    "csi-$(printf %s "${id}data" | sha256sum | cut -d' ' -f1) canary-7f3a9c vault web robot true"
  is "$(jq '{apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: {audiences: ["vault"],
    token: (.volumeContext["csi.storage.k8s.io/serviceAccount.tokens"] | fromjson | .vault | select(.expirationTimestamp) | .token)}}' <<<"$request" |
    kubectl create -f - -o json | jq -r .status.user.username)" "system:serviceaccount:$NS:robot"
  delete web
  wait_for 60 test ! -e "$directory"
}

check_csi_failures() { # Each step waits for the one before it.
  start_storage
  csi_claim data $DISK
  break_disk attach data 'INTERNAL no free slot'
  break_disk stage data 'INTERNAL bad superblock'
  break_disk publish data 'UNAVAILABLE try again'
  break_disk unpublish data 'INTERNAL target is busy'
  break_disk unstage data 'INTERNAL device is busy'
  create web "$CLAIM"
  wait_for 60 prints 'no free slot' kubectl get volumeattachments -o json
  is "$(calls $DISK data)" ''
  mend_disk attach data
  mount_fails 'bad superblock'
  mend_disk stage data
  mount_fails 'try again'
  mend_disk publish data
  ready web
  delete web
  wait_for 60 prints unpublish calls $DISK data .verb
  fails absent web
  mend_disk unpublish data
  wait_for 60 prints unstage calls $DISK data .verb
  in_use data
  mend_disk unstage data
  released data
  is "$(calls $DISK data .verb | uniq | jq -r . | paste -sd' ')" 'stage publish unpublish unstage'
}

check_csi_secret_in_an_error() { # The kubelet would put it in an Event and in its log.
  start_storage
  k create secret generic login --from-literal key=canary-7f3a9c
  csi_claim data $DISK "{csi: {nodeStageSecretRef: $(secret_ref login)}}"
  break_disk stage data 'INTERNAL canary-7f3a9c is not known to the array'
  create web "$CLAIM"
  mount_fails '[secret] is not known to the array'
  fails grep canary-7f3a9c /var/log/kubelet.log
  delete web
  released data
}

check_csi_late_driver() {
  local late=late.lab.local
  declare_driver $late '{attachRequired: false}'
  csi_claim data $late
  create web "$CLAIM"
  mount_fails "driver name $late not found in the list of registered CSI drivers"
  start_driver $late
  ready web
  is "$(kubectl get csinode node-1 -o json | jq -cS --arg name $late '.spec.drivers[] | select(.name == $name) | del(.name)')" \
    '{"allocatable":{"count":16},"nodeID":"machine-1","topologyKeys":["late.lab.local/rack"]}'
  is "$(kubectl get node node-1 -o json | jq -r --arg name $late '.metadata |
    "\(.labels["\($name)/rack"]) \(.annotations["csi.volume.kubernetes.io/nodeid"] | fromjson | .[$name])"')" 'a machine-1'
  stop_daemon $late
  wait_for 30 fails is_registered $late
  delete web
  until_pod web '.status.phase != "Running"'
  start_driver $late
  gone web
  stop_daemon $late
}

check_csi_single_pod() {
  start_storage
  local single='["ReadWriteOncePod"]'
  CLAIM_SPEC="$CLAIM_SPEC + {accessModes: $single}" csi_claim data $DISK "{accessModes: $single}"
  start first "$CLAIM"
  create second "$CLAIM"
  mount_fails ReadWriteOncePod
  is "$(field second .status.phase)" Pending
  delete first
  ready second
  delete second
  released data
}

alone_csi_after_a_crash() { # One pod stays, one leaves meanwhile, and one is cut off while its volume is staged.
  start_storage
  local name directories=()
  for name in stays leaves staging; do csi_claim $name $DISK; done
  break_disk stage staging hang
  for name in stays leaves staging; do create $name "$CLAIM | .spec.volumes[0].persistentVolumeClaim.claimName = \"$name\""; done
  ready stays
  ready leaves
  k exec leaves -- sh -c 'echo kept >/mnt/data/file'
  wait_for 60 prints stage calls $DISK staging .verb
  for name in leaves staging; do directories+=("$(pod_directory $name)"); done
  kill_node
  [[ -z ${NODE:-} ]] || trap restore_agent EXIT
  delete leaves staging --force --grace-period 0
  mend_disk stage staging
  # On a new tape, so that only the volumes' own directories tell of them.
  NODE=${NODE:+$NODE --tape /run/fresh/node.tape} start_node
  released leaves
  [[ -z ${NODE:-} ]] || released staging # The kubelet looks only in pods' directories, and leaves this staged.
  wait_for 60 test ! -e "${directories[0]}" -a ! -e "${directories[1]}"
  is "$(cat "/run/csi/$DISK/volumes/$NS-leaves/file")" kept
  in_use stays
  k exec stays -- touch /mnt/data/file
  is "$(container stays .restartCount)" 0
  delete stays
  released stays
}
