# Graceful shutdown, with the guest's own logind. The last check powers the guest off.
CRITICAL='.spec.priorityClassName = "system-node-critical"'

is_inhibited() { guest systemd-inhibit --list --no-pager | grep -E '^(kubelet|kubetape) .*delay'; }
node_says() { prints "$1" kubectl get node node-2 -o jsonpath='{.status.conditions[?(@.type == "Ready")].message}'; }
ended_at() { date +%s -d "$(container "$1" .state.terminated.finishedAt)"; }

# logind gives a shutdown up when systemd refuses it, which it asks only once the lock is released.
a_shutdown_is_cancelled() {
  write /etc/systemd/system/reboot.target.d/refuse.conf <<<$'[Unit]\nRefuseManualStart=yes'
  guest systemctl daemon-reload
  manifest static 'del(.spec.nodeName)' | write /etc/kubernetes/manifests/static.json
  create spent
  ready spent 120
  ready static-node-2 120
  wait_for 30 is_inhibited
  guest systemctl reboot
  until_pod spent '.status.phase == "Succeeded" and .status.reason == null and any(.status.conditions[]; .type == "DisruptionTarget")'
  wait_for 60 prints cancellation kubectl get events --field-selector reason=Shutdown
  wait_for 60 node_says 'posting ready status'
  wait_for 30 is_inhibited
  # A kubelet leaves it stopped until its own next start.
  [[ -n ${KUBELET:-} ]] || until_container static-node-2 '.restartCount == 1 and .ready'
}

pods_stop_before_the_machine() {
  create stubborn '.spec.terminationGracePeriodSeconds = 15 | run("sleep 9999")'
  create critical "$CRITICAL"' | run("trap \"exit 3\" TERM; sleep 9999 & wait")'
  ready stubborn 120
  ready critical 120
  wait_for 30 is_inhibited
  local began=$SECONDS
  guest systemctl poweroff
  wait_for 15 node_says 'node is shutting down'
  create late
  until_pod late '.status | .phase == "Failed" and .reason == "NodeShutdown"' 15
  until_container stubborn '.state.terminated.exitCode == 137'
  until_pod stubborn '.status | .phase == "Failed" and .reason == "Terminated"'
  # A kubelet lets the machine go without waiting for this status.
  if [[ -z ${KUBELET:-} ]]; then
    until_pod critical '.status.reason == "Terminated" and .status.containerStatuses[0].state.terminated.exitCode == 3'
    (($(ended_at stubborn) <= $(ended_at critical)))
  fi
  wait_for 60 fails guest true
  between $((SECONDS - began)) 15 80
}
