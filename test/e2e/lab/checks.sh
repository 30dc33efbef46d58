# What any node must do; the real kubelet passes these too. A check_ runs beside others,
# an alone_ gets the node to itself.

check_node_object() {
  is "$(kubectl get node node-1 -o json | jq -c '[.status.capacity.cpu, .status.allocatable.pods, .status.daemonEndpoints.kubeletEndpoint.Port]')" "[\"$(nproc)\",\"110\",10250]"
  wait_for 20 kubectl -n kube-node-lease get lease node-1
}

check_running_status() {
  start web
  is "$(field web '[.status.conditions[] | select(.status == "True").type] | sort | join(" ")')" 'ContainersReady Initialized PodReadyToStartContainers PodScheduled Ready'
  is "$(field web '.status | "\(.phase) \(.qosClass) \(.hostIP) \(.startTime != null)"')" "Running BestEffort $NODE_IP true"
  leased "$(field web .status.podIP)"
  prints containerd:// container web .containerID
  wait_for 20 prints Started k get events
}

check_init_order() {
  create job "$ONCE"' | mount({name: "w", emptyDir: {}}) | run("cat /mnt/w/order") | app.volumeMounts as $m
    | .spec.initContainers = [shell("one"; "sleep 1; printf a >>/mnt/w/order"), shell("proxy"; $polite) + {restartPolicy: "Always"},
      shell("two"; "printf b >>/mnt/w/order")] | .spec.initContainers[].volumeMounts = $m'
  phase job Succeeded
  is "$(k logs job -c app)" ab
}

check_failed_job() {
  create job "$ONCE"' | run("printf why >/dev/termination-log; exit 7")'
  phase job Failed
  is "$(container job '| "\(.restartCount) \(.state.terminated | "\(.exitCode) \(.reason) \(.message)")"')" '0 7 Error why'
}

check_crash_loop() {
  create crash 'run("echo boom; exit 3")'
  until_container crash '.state.waiting.reason == "CrashLoopBackOff" and .lastState.terminated.exitCode == 3'
  between "$(container crash .restartCount)" 1 3
  wait_for 20 prints boom k logs crash --previous
}

check_out_of_memory() {
  create hog "$ONCE"' | run("sleep 1; exec tail /dev/zero") | app.resources.limits.memory = "24Mi"'
  until_container hog '.state.terminated | .reason == "OOMKilled" and .exitCode == 137'
}

check_image_pull() {
  create missing 'app.image = "localhost:5000/absent:1"'
  until_container missing '.state.waiting.reason == "ImagePullBackOff"'
  phase missing Pending
}

check_grace_period() {
  start stubborn '.spec.terminationGracePeriodSeconds = 8 | run("sleep 9999; true")
    | mount({name: "host", hostPath: {path: "/run/grace", type: "DirectoryOrCreate"}})
    | app.lifecycle.preStop.exec.command = ["touch", "/mnt/host/stopping"]'
  local began=$SECONDS
  delete stubborn
  gone stubborn
  between $((SECONDS - began)) 7 20
  [[ -e /run/grace/stopping ]]
}

check_delayed_deletion() {
  start held "$SCRATCH"
  local dir; dir=/var/lib/kubelet/pods/$(uid held)
  hold_open "$dir/volumes/kubernetes.io~empty-dir/scratch"
  delete held
  phase held Succeeded
  sleep 6
  fails absent held
  kill "$HOLDER"
  gone held
  wait_for 30 test ! -e "$dir"
}

check_mirror_pod() {
  put_static proxy
  ready proxy-node-1
  local mirror id; mirror=$(uid proxy-node-1) id=$(container proxy-node-1 .containerID)
  is "$(field proxy-node-1 '.metadata.ownerReferences[0].kind')" Node
  delete proxy-node-1
  until_pod proxy-node-1 ".metadata.uid != \"$mirror\" and .status.containerStatuses[0].containerID == \"$id\"" 120
  rm /etc/kubernetes/manifests/proxy.json
  gone proxy-node-1
  is "$(jq -c 'select(.verb == "delete" and .objectRef.name == "proxy-node-1" and .user.username == "system:node:node-1")
    | .requestObject.gracePeriodSeconds' /var/log/audit.log | sort -u)" 0
}

check_reused_name() {
  start db 'run("sleep 9999; true")'
  local old; old=$(uid db)
  delete db --force --grace-period 0
  start db
  wait_for 40 runs_nothing "$old"
  sleep 3
  is "$(field db '"\(.status.phase) \(.status.containerStatuses[0].restartCount) \(.metadata.deletionTimestamp)"')" 'Running 0 null'
}

check_configuration() {
  create app 'mount({name: "c", configMap: {name: "c"}}) | mount({name: "s", secret: {secretName: "s"}})
    | mount({name: "d", downwardAPI: {items: [{path: "name", fieldRef: {fieldPath: "metadata.name"}}]}})
    | app.envFrom = [{secretRef: {name: "s"}}]
    | app.env = [{name: "IP", valueFrom: {fieldRef: {fieldPath: "status.podIP"}}}, {name: "URL", value: "http://$(IP)"}]'
  sleep 2
  phase app Pending
  k create configmap c --from-literal mode=fast
  k create secret generic s --from-literal PASS=canary-7f3a9c
  ready app
  is "$(k exec app -- sh -c 'echo $(cat /mnt/c/mode) $(cat /mnt/s/PASS) $(cat /mnt/d/name) $PASS $URL')" \
    "fast canary-7f3a9c app canary-7f3a9c http://$(field app .status.podIP)"
  k exec app -- test -L /mnt/c/..data
}

check_probes() {
  create slow 'app.livenessProbe = {exec: {command: ["sleep", "30"]}, periodSeconds: 2, failureThreshold: 1}'
  create web 'run("httpd -p 8080 -h /tmp; " + $polite) | app.readinessProbe = {httpGet: {port: 8080, path: "/ok"}, periodSeconds: 1}'
  until_container web '.started and (.ready | not)'
  k exec web -- touch /tmp/ok
  ready web
  until_container slow '.restartCount >= 1' 25
}

check_cgroups() {
  start idle
  start fixed 'app.resources.limits = {cpu: "100m", memory: "32Mi"}'
  is "$(cat "/sys/fs/cgroup/cpu/kubepods/besteffort/pod$(uid idle)/cpu.shares")" 2
  local cgroup; cgroup=kubepods/pod$(uid fixed)
  is "$(cat /sys/fs/cgroup/cpu/"$cgroup"/cpu.{shares,cfs_quota_us} "/sys/fs/cgroup/memory/$cgroup/memory.limit_in_bytes" | xargs)" '102 10000 33554432'
  is "$(k exec idle -- cat /proc/1/oom_score_adj)" 1000
  delete fixed
  gone fixed
  wait_for 20 test ! -e "/sys/fs/cgroup/cpu/$cgroup"
}

check_streams() {
  start web 'run("echo hello >/tmp/index.html; httpd -p 8080 -h /tmp; seq 1 5; " + $polite)'
  is "$(k logs web --tail 2 | xargs)" '4 5'
  is "$(echo piped | k exec -i web -- cat)" piped
  is "$(k exec web -- sh -c 'exit 42' 2>/dev/null || echo $?)" 42
  timeout 20 kubectl -n "$NS" port-forward web 18080:8080 >/dev/null &
  wait_for 15 prints hello busybox wget -qO- http://127.0.0.1:18080/
}

check_metrics() {
  start busy
  is "$(node_api /healthz)" ok
  wait_for 40 prints "namespace=\"$NS\"" node_api /metrics/cadvisor
  fails prints container_cpu_usage_seconds_total node_api /metrics
  nano_cores() { node_api /stats/summary | jq -e ".pods[] | select(.podRef.namespace == \"$NS\").containers[0].cpu.usageNanoCores >= 0"; }
  wait_for 60 nano_cores
  is "$(curl -sk --noproxy '*' -o /dev/null -w '%{http_code}' https://127.0.0.1:10250/pods)" 401
}

check_host_port_conflict() {
  start first '.spec.hostNetwork = true | app.ports = [{containerPort: 8099}]'
  create second '.spec.hostNetwork = true | app.ports = [{containerPort: 8099}]'
  until_pod second '.status | .phase == "Failed" and .reason == "NodePorts"'
}

check_storage_eviction() {
  create full 'mount({name: "cache", emptyDir: {sizeLimit: "1Mi"}}) | run("dd if=/dev/zero of=/mnt/cache/blob bs=1M count=8; sleep 9999; true")'
  until_pod full '.status | .phase == "Failed" and .reason == "Evicted"' 150
}

alone_preemption() {
  local most="app.resources.requests.cpu = \"$(($(nproc) * 600))m\""
  start victim "$most"' | run("sleep 9999; true")'
  create late "$most"
  until_pod late '.status.reason == "OutOfcpu"'
  start critical "$most"' | .spec.priorityClassName = "system-node-critical"'
  until_pod victim '.status | .phase == "Failed" and .reason == "Preempting"'
}

alone_taints() {
  kubectl taint node node-1 dedicated=db:NoExecute
  trap 'kubectl taint node node-1 dedicated-' EXIT
  sleep 2
  create plain
  start tolerant '.spec.tolerations = [{key: "dedicated", operator: "Exists"}]'
  until_pod plain '.status.reason == "TaintToleration"'
}

alone_network_teardown() {
  start web
  local ip; ip=$(field web .status.podIP)
  break_cni DEL 'not now'
  delete web
  sleep 10
  fails absent web
  leased "$ip"
  mend_cni
  gone web
  fails leased "$ip"
}

alone_restart() { # nothing restarts needlessly and no address leaks
  start steady; start broken; start removed "$SCRATCH"
  local id removed; id=$(container steady .containerID) removed=$(uid removed)
  kill_node
  ctr -n k8s.io tasks kill -s KILL "$(sandbox_id "$(uid broken)")"
  delete removed --force --grace-period 0
  start_node
  until_container broken '.restartCount == 1 and .ready'
  wait_for 60 test ! -e "/var/lib/kubelet/pods/$removed"
  wait_for 60 prints 2 ip_leases
  is "$(container steady .containerID)" "$id"
}
