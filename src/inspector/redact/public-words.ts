// Words that are the same on every cluster. Any other word in a path or in quotes may be a name.
import { anyOf } from '../../events/patterns.js';

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** Kept even where they are somebody's name. */
export const BUILT_IN_NAMES = words(`
  default kube-system kube-public kube-node-lease system-node-critical system-cluster-critical
`);

const PUBLIC_WORDS = words(`
  bin dev etc lib lib64 log mnt opt proc run sbin sys tmp usr var fs net ns netns fd self shm
  kubelet kubernetes containerd cri cri-o crio runc crun docker dockershim systemd journal kernel
  k8s cgroup kubepods besteffort burstable system slice rootfs manifests plugins plugins_registry
  pod pods container containers sandbox sandboxes task tasks volume volumes volume-subpaths
  volumeDevices etc-hosts hosts hostname mount globalmount pv pvc
  empty-dir host-path configmap configmaps secret secrets projected downward-api local-volume csi
  nfs iscsi rbd aws-ebs gce-pd azure-disk azure-file serviceaccount serviceaccounts token
  api apis v1 v2 v1alpha2 v1beta1 namespaces node nodes status events leases eviction binding
  persistentvolumeclaims persistentvolumes services storageclasses csinodes csidrivers healthz
  readyz livez health ready metrics library latest blobs sha256 pause
  cni networks net.d bridge host-local loopback portmap ptp macvlan ipvlan bandwidth firewall tuning
  calico cilium cilium-cni flannel multus aws-cni weave-net eth0 cni0 lo ipam
  add del delete create get list watch patch update put post start stop kill check
  file http https unix tcp udp grpc localhost true false nil none unknown error info warning
  memory cpu disk pid pids inodes ephemeral-storage nodefs imagefs liveness readiness startup
  running waiting terminated terminating exited created unhealthy healthy success failure started
  name namespace uid id image spec metadata kind type reason message process init exec sh bash
  utf-8 x86-64 x509 iptables ip6tables nft xtables.lock timeout umount
`);

const PUBLIC_DOTTED = anyOf([
  /(^|\.)(kubernetes\.io|k8s\.io|docker\.io|ghcr\.io|quay\.io)(~[a-z-]+)?$/,
  /^io\.(containerd|kubernetes)\./,
  /^(memory|nodefs|imagefs|containerfs|pid|cpu|cgroup|spec|status|metadata|runtime|kubepods)[.-]/,
  /^(kubelet|containerd|crio|csi|dockershim)\.(sock|service)$/,
  /^\w+\.go$/,
  /^resolv\.conf$/,
  /^vol_data\.json$/,
]);

export const isPublic = (word: string): boolean =>
  PUBLIC_WORDS.has(word) || BUILT_IN_NAMES.has(word) || PUBLIC_DOTTED.test(word);
