import { Option, type Command } from 'commander';
import type { AgentFlags } from '../../agent/config/config.js';
import { examples } from '../terminal.js';

/** Installers pass these to every kubelet. They are accepted, with a warning, and have no effect. */
const IGNORED_FLAGS = [
  'cloud-provider',
  'config-dir',
  'feature-gates',
  'hairpin-mode',
  'image-credential-provider-bin-dir',
  'image-credential-provider-config',
  'kubelet-cgroups',
  'runtime-cgroups',
  'volume-plugin-dir',
];

/** These do nothing on a kubelet either, so they deserve no warning. */
const OBSOLETE_FLAGS = ['container-runtime', 'pod-infra-container-image'];

const hiddenOption = (flag: string): Option => new Option(`--${flag} <value>`).hideHelp();

export function declareAgent(program: Command): void {
  const command = program
    .command('agent')
    .summary('run real pods as a Kubernetes node, with every decision on a tape')
    .description(
      'Run as a Kubernetes node, in place of the kubelet, with every decision on a tape. ' +
        'It needs Linux and root. A flag overrides the same setting in --config.',
    )
    .option('--config <file>', 'a KubeletConfiguration')
    .option('--kubeconfig <file>', 'the cluster to join; without it, only static pods run')
    .option(
      '--bootstrap-kubeconfig <file>',
      'a token with which to get a certificate, and write --kubeconfig',
    )
    .option('--rotate-certificates [boolean]', 'renew the client certificate before it expires')
    .option('--container-runtime-endpoint <url>', 'the CRI socket, as unix:///path; no default')
    .option('--tape <file>', 'where decisions go (default: kubetape/node.tape in --root-dir)')
    .option('--tape-max-size <quantity>', 'drop the oldest records beyond this size, such as 1Gi')
    .option('--tape-max-age <duration>', 'drop records older than this, such as 7d')
    .option('--root-dir <folder>', 'volumes and other state (default: /var/lib/kubelet)')
    .option('--cert-dir <folder>', 'the node’s certificates (default: pki in --root-dir)')
    .option('--hostname-override <name>', 'the node’s name (default: the host name)')
    .option('--node-ip <ips>', 'the node’s address, or one of each family')
    .option('--node-labels <labels>', 'KEY=VALUE,… to register the node with')
    .option(
      '--register-with-taints <taints>',
      'KEY[=VALUE]:EFFECT,… in place of kubetape/agent:NoSchedule',
    )
    .option('--provider-id <id>', 'the machine’s name at its cloud provider')
    .option('--pod-manifest-path <path>', 'a folder of static pods, or one file')
    .option('--pod-cidr <cidr>', 'the pods’ addresses, unless the Node object gives them')
    .option('--cluster-dns <ips>', 'the name servers of pods')
    .option('--cluster-domain <domain>', 'such as cluster.local')
    .option('--resolv-conf <file>', 'the resolver settings that pods inherit')
    .option('--cgroup-driver <driver>', 'systemd or cgroupfs (default: the runtime’s)')
    .option('--cgroup-root <cgroup>', 'the parent of kubepods')
    .option('--max-pods <count>', 'how many pods fit (default: 110)')
    .option('--logging-format <format>', 'text or json')
    .option('-v, --v <level>', 'at 4 and above, log every event')
    .addHelpText(
      'after',
      examples(
        'kubetape agent --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf ' +
          '--container-runtime-endpoint unix:///run/containerd/containerd.sock',
        'kubetape agent --pod-manifest-path ./pods --container-runtime-endpoint unix:///run/containerd/containerd.sock',
      ),
    );
  const ignored = IGNORED_FLAGS.map(hiddenOption);
  for (const option of [...ignored, ...OBSOLETE_FLAGS.map(hiddenOption)]) command.addOption(option);

  command.action(async (flags: AgentFlags) => {
    const given = ignored.filter((option) => option.attributeName() in flags);
    // Before anything large is loaded: a node's memory is its pods', and V8 takes it freely.
    (await import('../agent-heap.js')).keepHeapSmall();
    const { serveAsNode } = await import('../run-agent.js');
    await serveAsNode(
      flags,
      given.map((option) => `--${option.name()}`),
    );
  });
}
