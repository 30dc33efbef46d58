# The lab's checks of any node, and those of the agent's own adapters and recovery.
AGENT_TESTS=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
source "$LAB_HOME/checks.sh"
source "$AGENT_TESTS/checks/containers.sh"
source "$AGENT_TESTS/checks/resizing.sh"
source "$AGENT_TESTS/checks/volumes.sh"
source "$AGENT_TESTS/csi/storage.sh"
source "$AGENT_TESTS/checks/persistent-volumes.sh"
source "$AGENT_TESTS/checks/csi.sh"
source "$AGENT_TESTS/checks/recovery.sh"
source "$AGENT_TESTS/checks/debugger.sh"

# What the pod's first container printed in its first run, read from the node's own log file.
output() { cut -d' ' -f4- "/var/log/pods/${NS}_$1_$(uid "$1")/app/0.log"; }
# run_once NAME FILTER: prints the output of a pod that must succeed, on one line.
run_once() { create "$1" "$ONCE | $2" && phase "$1" Succeeded && output "$1" | paste -sd' '; }
pod_directory() { echo "/var/lib/kubelet/pods/$(uid "$1")"; }
serve() { node "$AGENT_TESTS/servers/$1.mjs" "${@:2}" >/dev/null 2>&1 & }
kubetape() { ${NODE% agent} "$@"; }
TAPE=/var/lib/kubelet/kubetape/node.tape
