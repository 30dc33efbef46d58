# In-place resize.
SIZED='app.resources = {requests: {cpu: "10m", memory: "16Mi"}, limits: {cpu: "200m", memory: "64Mi"}}'

resize() { # NAME RESOURCES
  k patch pod "$1" --subresource resize -p "$(jq -nc "{spec: {containers: [{name: \"app\", resources: $2}]}}")" >/dev/null
}
resize_conditions() { echo "[.status.conditions[] | select(.type | startswith(\"PodResize\")) | .reason] == $1"; }
# The CPU quota and the MiB of memory in a cgroup, under /kubepods/burstable.
limits_of() {
  echo "$(<"/sys/fs/cgroup/cpu/kubepods/burstable/$1/cpu.cfs_quota_us")" \
    $(($(<"/sys/fs/cgroup/memory/kubepods/burstable/$1/memory.limit_in_bytes") >> 20))
}
has_limits() { # NAME LIMITS
  local id; id=$(container "$1" .containerID)
  is "$(limits_of "pod$(uid "$1")"), $(limits_of "pod$(uid "$1")/${id#*//}")" "$2, $2"
}

check_resize_in_place() {
  start web "$SIZED"
  resize web '{requests: {cpu: "20m"}, limits: {cpu: "400m", memory: "48Mi"}}'
  until_container web '.resources.limits == {cpu: "400m", memory: "48Mi"} and .allocatedResources.cpu == "20m"'
  until_pod web "$(resize_conditions '[]')"
  has_limits web '40000 48'
  resize web '{limits: {cpu: "100m", memory: "128Mi"}}'
  until_container web '.resources.limits == {cpu: "100m", memory: "128Mi"} and .restartCount == 0'
  until_pod web "$(resize_conditions '[]')"
  has_limits web '10000 128'
}

check_resize_infeasible_then_restart() {
  start web "$SIZED"' | app.resizePolicy = [{resourceName: "memory", restartPolicy: "RestartContainer"}]
    | app.env = [{name: "CORES", valueFrom: {resourceFieldRef: {resource: "limits.cpu"}}}]'
  resize web '{requests: {cpu: "1000"}, limits: {cpu: "1000"}}'
  until_pod web "$(resize_conditions '["Infeasible"]')"
  k exec web -- kill 1 || true # the command may die with its container
  until_container web '.restartCount == 1 and .ready and .resources.limits.cpu == "200m"'
  is "$(k exec web -- sh -c 'echo $CORES')" 1
  resize web '{requests: {cpu: "10m"}, limits: {cpu: "200m", memory: "32Mi"}}'
  until_container web '.restartCount == 2 and .ready and .resources.limits.memory == "32Mi"'
  until_pod web "$(resize_conditions '[]')"
  has_limits web '20000 32'
}

check_resize_below_usage() {
  start web "$SIZED | $SCRATCH"
  k exec web -- dd if=/dev/zero of=/mnt/scratch/big bs=1M count=40 2>/dev/null
  resize web '{limits: {memory: "24Mi"}}'
  until_pod web "$(resize_conditions '["Error"]')"
  prints 'below current usage' field web .status.conditions
  has_limits web '20000 64'
  k exec web -- rm /mnt/scratch/big
  until_container web '.resources.limits.memory == "24Mi" and .restartCount == 0' 100
}

check_resize_in_crash_loop() {
  create web "$SIZED"' | run("dd if=/dev/zero of=/dev/null bs=80M count=1 && exec sleep 999")'
  until_container web '.state.waiting.reason == "CrashLoopBackOff"'
  resize web '{limits: {memory: "128Mi"}}'
  until_container web '.ready and .resources.limits.memory == "128Mi"'
  wait_for 10 has_limits web '20000 128'
}
