# Storage for the lab: Kubernetes' own volume controllers, and two drivers made of driver.ts.
CSI_HOME=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
DISK=disk.lab.local   # attaches and stages, as a cloud's disks do; it has no CSIDriver object
SHARE=share.lab.local # only publishes, and takes inline volumes too
CLAIM='mount({name: "data", persistentVolumeClaim: {claimName: "data"}})'

start_driver() { # NAME [TRAIT...]
  local traits=("${@:2}")
  [[ $1 != "$DISK" ]] || traits=(attach STAGE_UNSTAGE_VOLUME SINGLE_NODE_MULTI_WRITER)
  # Bundled, it starts in a fraction of the time, and the soak restarts it often.
  [[ -e /run/$1.mjs ]] || "$CSI_HOME/../../../../node_modules/.bin/esbuild" "$CSI_HOME/driver.ts" --outfile="/run/$1.mjs" --log-level=error \
    --bundle --platform=node --format=esm --banner:js='const require = (await import("node:module")).createRequire(import.meta.url);'
  daemon "$1" node "/run/$1.mjs" "$1" "${traits[@]}"
}
is_registered() { kubectl get csinode node-1 -o json | jq -e --arg name "$1" 'any(.spec.drivers[]?; .name == $name)'; }

is_first() { mkdir "/run/first-$1" 2>/dev/null; } # Checks that run side by side share what it starts.

start_controllers() {
  is_first controllers || return 0
  daemon controllers kube-controller-manager --kubeconfig /etc/kubernetes/admin.conf --leader-elect=false --secure-port 0 \
    --controllers persistentvolume-attach-detach-controller,persistentvolume-binder-controller,ephemeral-volume-controller \
    --pvclaimbinder-sync-period 2s
}

declare_driver() { # NAME SPEC
  jq -n --arg name "$1" '{apiVersion: "storage.k8s.io/v1", kind: "CSIDriver", metadata: {name: $name}, spec: '"$2}" | kubectl create -f - >/dev/null
}

start_storage() {
  start_controllers
  if is_first drivers; then
    declare_driver $SHARE '{attachRequired: false, podInfoOnMount: true, fsGroupPolicy: "File",
      volumeLifecycleModes: ["Persistent", "Ephemeral"], tokenRequests: [{audience: "vault"}], requiresRepublish: true}'
    start_driver $DISK
    start_driver $SHARE
  fi
  wait_for 60 is_registered $DISK && wait_for 60 is_registered $SHARE
}

# volume CLAIM SPEC: the PersistentVolume $NS-CLAIM, kept for that claim.
volume() {
  start_controllers
  jq -n --arg ns "$NS" --arg claim "$1" '{apiVersion: "v1", kind: "PersistentVolume", metadata: {name: "\($ns)-\($claim)"},
    spec: ({accessModes: ["ReadWriteOnce"], capacity: {storage: "1Gi"}, claimRef: {namespace: $ns, name: $claim}, nodeAffinity: {required:
      {nodeSelectorTerms: [{matchExpressions: [{key: "kubernetes.io/hostname", operator: "In", values: ["node-1"]}]}]}}} * ('"$2"'))}' |
    kubectl create -f - >/dev/null
}
CLAIM_SPEC='{accessModes: ["ReadWriteOnce"], resources: {requests: {storage: "1Gi"}}}'
claim() { # NAME VOLUME_SPEC: a claim, bound to a new volume
  volume "$@"
  jq -n --arg name "$1" '{apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: {name: $name}, spec: ('"$CLAIM_SPEC)}" | k create -f - >/dev/null
  k wait pvc "$1" --for 'jsonpath={.status.phase}=Bound' --timeout 60s >/dev/null
}
# csi_claim NAME DRIVER [VOLUME_SPEC]: the volume's handle is $NS-NAME too.
csi_claim() { claim "$1" "{csi: {driver: \"$2\", volumeHandle: \"$NS-$1\", fsType: \"ext4\"}} * (${3:-"{}"})"; }

break_disk() { echo "$3" >"/run/csi/$DISK/faults/$1-$NS-$2"; } # VERB CLAIM 'hang | GRPC_STATUS MESSAGE'
mend_disk() { rm "/run/csi/$DISK/faults/$1-$NS-$2"; }          # VERB CLAIM
violations() { cat /run/csi/*/violations; }
mount_fails() { wait_for 60 prints "$1" k get events --field-selector reason=FailedMount; } # TEXT
