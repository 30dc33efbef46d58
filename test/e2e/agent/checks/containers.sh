# What a container is given. The real kubelet passes these too, unless a check says otherwise.

check_security_context() {
  is "$(run_once confined '.spec.securityContext = {runAsUser: 1000, runAsGroup: 2000, fsGroup: 3000, supplementalGroups: [4000],
      seccompProfile: {type: "RuntimeDefault"}, sysctls: [{name: "net.ipv4.ip_unprivileged_port_start", value: "77"}]}
    | app.securityContext = {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: ["ALL"], add: ["CHOWN"]}}
    | run("id -u; id -G; grep -E \"^(CapBnd|NoNewPrivs|Seccomp):\" /proc/1/status | cut -f2; grep -c \" / overlay ro\" /proc/mounts
      cat /proc/sys/net/ipv4/ip_unprivileged_port_start")')" '1000 2000 3000 4000 0000000000000001 1 2 1 77'
  create root 'app.securityContext.runAsNonRoot = true'
  until_container root '.state.waiting | .reason == "CreateContainerConfigError" and (.message | test("will run as root"))'
}

check_dns_and_hosts() {
  local printed; printed=$(run_once named '.spec += {hostname: "db", dnsPolicy: "None", hostAliases: [{ip: "192.0.2.7", hostnames: ["a", "b"]}],
      dnsConfig: {nameservers: ["192.0.2.53"], searches: ["shop.test"], options: [{name: "ndots", value: "2"}]}}
    | app.env = [{name: "IP", valueFrom: {fieldRef: {fieldPath: "status.podIP"}}}]
    | run("hostname; sort /etc/resolv.conf; grep -c \"^$IP.db$\" /etc/hosts; tail -1 /etc/hosts | xargs")')
  is "$printed" 'db nameserver 192.0.2.53 options ndots:2 search shop.test 1 192.0.2.7 a b'
}

check_environment() {
  k create configmap settings --from-literal MODE=fast --from-literal LEVEL=1
  k create service clusterip my-db --tcp 5432
  is "$(run_once env '.metadata.labels.tier = "web" | app.resources.limits = {cpu: "250m", memory: "32Mi"}
    | app.envFrom = [{configMapRef: {name: "settings"}}, {secretRef: {name: "absent", optional: true}}]
    | app.env = [{name: "LEVEL", value: "$(LEVEL)$(MODE)$$(MODE)$(UNSET)"},
      {name: "TIER", valueFrom: {fieldRef: {fieldPath: "metadata.labels[\u0027tier\u0027]"}}},
      {name: "HOST", valueFrom: {fieldRef: {fieldPath: "status.hostIP"}}},
      {name: "CPU", valueFrom: {resourceFieldRef: {resource: "limits.cpu"}}},
      {name: "MIB", valueFrom: {resourceFieldRef: {resource: "requests.memory", divisor: "1Mi"}}}]
    | run("echo $LEVEL $(TIER) $HOST $CPU $MIB $MY_DB_SERVICE_PORT $KUBERNETES_SERVICE_HOST")')" \
    "1fast\$(MODE)\$(UNSET) web $NODE_IP 1 32 5432 198.51.100.1"
}

check_host_port() {
  start web 'run("echo hello >/tmp/index.html; httpd -p 8080 -h /tmp; " + $polite) | app.ports = [{containerPort: 8080, hostPort: 18081}]'
  # The node's address on the bridge: the lab gives pods no route to any other.
  wait_for 15 prints hello curl -s --noproxy '*' --max-time 2 http://203.0.113.1:18081/
}

check_labels_and_logs() {
  start web 'run("echo hello; " + $polite)'
  local id logs; id=$(container web .containerID) logs=/var/log/pods/${NS}_web_$(uid web)
  id=${id#containerd://}
  is "$(ctr -n k8s.io containers info "$id" | jq -r '.Labels | [.["io.kubernetes.pod.namespace", "io.kubernetes.pod.name", "io.kubernetes.container.name"]] | join(" ")')" "$NS web app"
  is "$(readlink "/var/log/containers/web_${NS}_app-$id.log")" "$logs/app/0.log"
  wait_for 10 prints hello output web
  delete web
  gone web
  wait_for 90 test ! -e "$logs" -a ! -L "/var/log/containers/web_${NS}_app-$id.log"
}

check_pull_secret() {
  serve registry 5001 reader canary-7f3a9c
  wait_for 20 curl -s --noproxy '*' http://127.0.0.1:5001/v2/
  local private='app.image = "localhost:5001/private:1" | app.imagePullPolicy = "Always"'
  k create secret docker-registry wrong --docker-server localhost:5001 --docker-username reader --docker-password guess
  k create secret docker-registry right --docker-server localhost:5001 --docker-username reader --docker-password canary-7f3a9c
  create anonymous "$private"
  start known "$private"' | .spec.imagePullSecrets = [{name: "absent"}, {name: "wrong"}, {name: "right"}]'
  prints localhost:5001/private@sha256: container known .imageID
  until_container anonymous '.state.waiting.reason | test("ErrImagePull|ImagePullBackOff")'
}

check_network_probes() {
  create tcp 'run("sleep 3; httpd -p 8080; " + $polite) | app.ports = [{name: "web", containerPort: 8080}]
    | app.readinessProbe = {tcpSocket: {port: "web"}, periodSeconds: 1}'
  serve health 5002
  wait_for 30 bash -c ": >/dev/tcp/$NODE_IP/5002"
  create serving '.spec.hostNetwork = true | app.readinessProbe = {grpc: {port: 5002, service: "up"}, periodSeconds: 1}'
  create failing '.spec.hostNetwork = true | app.readinessProbe = {grpc: {port: 5002, service: "down"}, periodSeconds: 1}'
  ready tcp
  ready serving
  wait_for 20 prints NOT_SERVING k get events
  is "$(container failing .ready)" false
}

check_default_readiness() {
  create web 'run("sleep 1; httpd -p 8080; " + $polite) | app.readinessProbe.tcpSocket.port = 8080'
  ready web
  # The second round of the default period would come ten seconds after the start.
  is "$(k get pod web -o json | jq '.status | (.conditions[] | select(.type == "Ready").lastTransitionTime | fromdate)
    - (.containerStatuses[0].state.running.startedAt | fromdate) < 10')" true
}

check_probe_that_cannot_run() {
  create portless 'app.readinessProbe = {tcpSocket: {port: "web"}, periodSeconds: 1}'
  create toolless 'app.readinessProbe = {exec: {command: ["/canary-7f3a9c"]}, periodSeconds: 1}'
  for name in portless toolless; do
    wait_for 30 prints Unhealthy k get events --field-selector "involvedObject.name=$name"
    is "$(container "$name" .ready)" false
  done
}

check_observed_generation() {
  start edited
  k patch pod edited -p '{"spec": {"activeDeadlineSeconds": 3600}}'
  wait_for 20 prints 2 k get pod edited -o 'jsonpath={.status.observedGeneration}'
}

check_hooks() {
  start hooked 'mount({name: "host", hostPath: {path: "/run/hooks", type: "DirectoryOrCreate"}})
    | run("httpd -vv -f -p 8080 2>/mnt/host/requests & " + $polite)
    | app.lifecycle = {postStart: {exec: {command: ["sh", "-c", "sleep 1; touch /mnt/host/started"]}}, preStop: {httpGet: {port: 8080, path: "/bye"}}}'
  [[ -e /run/hooks/started ]]
  delete hooked
  gone hooked
  grep -q /bye /run/hooks/requests
  create refused "$ONCE"' | app.lifecycle.postStart.exec.command = ["false"]'
  wait_for 30 prints FailedPostStartHook k get events
  until_container refused '.state.terminated'
}

check_termination_messages() {
  create noisy "$ONCE"' | run("echo canary-7f3a9c; exit 1") | app.terminationMessagePolicy = "FallbackToLogsOnError"'
  create typo "$ONCE"' | app.command = ["/canary-7f3a9c"]'
  until_container noisy '.state.terminated.message == "canary-7f3a9c\n"'
  until_container typo '.state.terminated | .reason == "StartError" and (.message | test("canary-7f3a9c"))'
}

check_ephemeral_container() {
  start web 'app.command = ["sleep", "12345"]'
  k debug web --image "$IMAGE" --target app --container look --profile general -- sh -c 'ps | grep -q "[s]leep 12345"' 2>/dev/null
  until_pod web '.status.ephemeralContainerStatuses[0].state.terminated.exitCode == 0'
}

check_unsupported() { # The kubelet would try to mount it.
  create storage 'mount({name: "data", nfs: {server: "127.0.0.1", path: "/"}})'
  until_pod storage '.status | .phase == "Failed" and (.message | contains("nfs volume \"data\""))'
}

check_pod_cidr() {
  kubectl patch node node-1 -p '{"spec": {"podCIDR": "203.0.113.0/24"}}'
  # containerd says this when it is given a CIDR and already has a network.
  wait_for 20 grep -q 'No cni config template is specified' /var/log/containerd.log
}

# The API server takes some exits as final, and refuses any later status that says otherwise.
check_restart_after_final_exit() {
  start updated '.spec.restartPolicy = "Never"'
  start rerun '.spec.restartPolicy = "OnFailure" | .spec.initContainers = [shell("setup"; "sleep 3")]
    | run("trap \"exit 1\" TERM; sleep 999 & wait")'
  k set image pod/updated app=lab.local/pause:1
  ctr -n k8s.io tasks kill -s KILL "$(sandbox_id "$(uid rerun)")"
  until_pod rerun '.status.containerStatuses[0].ready | not'
  until_container updated '.restartCount == 1 and .ready'
  until_container rerun '.restartCount == 1 and .ready'
  is "$(sed -n '/may not be transitioned/p' /var/log/kubelet.log)" ''
}

check_own_taint() {
  is "$(kubectl get node node-1 -o json | jq -r '.spec.taints[] | select(.key == "kubetape/agent").effect')" NoSchedule
}

check_empty_pod_resources() {
  start web '.spec.resources = {} | app.resources.requests.cpu = "10m"'
  [[ -n $(find /sys/fs/cgroup -path "*/kubepods/besteffort/pod$(uid web)" -print -quit 2>/dev/null) ]]
}

# As `kind load` does it. The label makes it another image than the lab's own.
check_imported_image() {
  local work=/run/imported
  mkdir $work
  jq '.config.Labels.imported = "yes"' /run/image/config.json >$work/config.json
  jq '.[0].RepoTags = ["lab.local/imported:1"]' /run/image/manifest.json >$work/manifest.json
  tar -c -C $work manifest.json config.json -C /run/image layer.tar | ctr -n k8s.io images import --digests - >/dev/null
  start web 'app.image = "lab.local/imported:1" | app.imagePullPolicy = "Never"'
}
