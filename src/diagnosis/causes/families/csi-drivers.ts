import type { Family } from '../row.js';
import { STUCK_PROCESSES } from '../../commands.js';
import {
  ATTACHMENTS,
  CLAIMS,
  DAEMON_SETS,
  KERNEL_TAIL,
  PODS_ON_NODE,
  podFieldCheck,
} from './node-checks.js';
import { attachError, mountError } from './node-samples.js';

export const CSI_DRIVERS: Family = {
  title: 'CSI drivers and claims',
  rows: [
    {
      id: 'csi-driver-not-registered',
      codes: ['volume-mount-failed', 'volume-teardown-failed'],
      when: [
        {
          anywhere: [
            'driver name {{driver}} not found in the list of registered CSI drivers',
            'not found in the list of registered CSI drivers',
            'does not contain driver {{driver}}',
            'has no NodeID annotation',
          ],
        },
      ],
      blames: 'csi-plugin',
      explanation:
        'The node plugin of {{driver|the CSI driver}} has not registered with this kubelet. Its ' +
        'pod is not installed, not scheduled here, still starting or crashing, or it registers ' +
        'under another kubelet directory than {{kubeletRoot}}.',
      remedy:
        'Get the driver’s DaemonSet pod running on this node: check its tolerations, its log and ' +
        'its kubelet path. If the driver was uninstalled, put it back until its volumes are ' +
        'unmounted. On a node that has just started, this passes by itself.',
      checks: [
        'kubectl get csinode {{node|}} -o yaml',
        DAEMON_SETS,
        'ls -l {{kubeletRoot}}/plugins_registry',
      ],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_client.go',
      sample: mountError(
        'kubernetes.io/csi: mounter.SetUpAt failed to get CSI client: driver name disk.example.com not found in the list of registered CSI drivers',
      ),
    },
    {
      id: 'csi-plugin-down',
      codes: ['volume-mount-failed', 'volume-teardown-failed'],
      when: [
        {
          error: [
            'dial unix {{socket}}: connect:',
            'error reading from server: EOF',
            'transport is closing',
          ],
        },
      ],
      blames: 'csi-plugin',
      explanation:
        'The CSI driver is registered, but its node plugin does not answer on its socket. Its ' +
        'pod is restarting, was killed for memory, or has been removed.',
      remedy:
        'Read the previous log and the last state of the driver’s pod on this node, and get it ' +
        'running. The kubelet then retries by itself.',
      checks: [PODS_ON_NODE, 'ls -l {{socket}}'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_client.go',
      sample: mountError(
        'rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial unix /var/lib/kubelet/plugins/disk.example.com/csi.sock: connect: connection refused"',
      ),
    },
    {
      id: 'csi-operation-pending',
      codes: ['volume-mount-failed', 'volume-teardown-failed'],
      when: [
        {
          anywhere: [
            'operation with the given Volume ID * already exists',
            'An operation with the given volume=* is already in progress',
          ],
        },
        {
          error: ['operation already exists for', 'operation locked due to in progress operation'],
        },
        { error: ['operation'], given: ['driver-busy'] },
      ],
      explanation:
        'An earlier call for this volume still hangs inside the CSI driver, which refuses every ' +
        'retry. This error is only the echo: the first call usually waits on a storage server ' +
        'that the node cannot reach, or on a long format or check.',
      remedy:
        'Find the first call in the node plugin’s log, and the mount, map or mkfs process that ' +
        'it waits on. Mend the path to the storage, then restart the plugin’s pod, unless a ' +
        'format or fsck is still at work.',
      checks: ["ps -eo pid,etime,stat,args | grep -E 'mount|mkfs|fsck|rbd'", KERNEL_TAIL],
      source: 'ceph/ceph-csi internal/util/idlocker.go',
      sample: mountError(
        'rpc error: code = Aborted desc = an operation with the given Volume ID 0001-0009-41d7 already exists',
      ),
    },
    {
      id: 'csi-call-timed-out',
      codes: ['volume-mount-failed', 'volume-teardown-failed'],
      when: [{ error: ['deadline exceeded'] }],
      general: true,
      blames: 'csi-plugin',
      explanation:
        'The storage driver did not answer in time. Most often it waits on a server that the ' +
        'node cannot reach, such as NFS behind a firewall or security group, or it is formatting ' +
        'or checking a large disk.',
      remedy:
        'Read the log of the driver’s pod on this node, which has the real error, and test the ' +
        'storage server’s port from the node.',
      checks: [PODS_ON_NODE, STUCK_PROCESSES, KERNEL_TAIL],
      source:
        'longhorn/website content/kb/troubleshooting-failed-rwx-mount-due-to-connection-timeout.md',
      sample: mountError('rpc error: code = DeadlineExceeded desc = context deadline exceeded'),
    },
    {
      id: 'csi-driver-reports-failure',
      codes: ['volume-mount-failed', 'volume-teardown-failed'],
      when: [
        {
          error: [
            'MountDevice failed',
            'SetUpAt failed',
            'TearDownAt failed',
            'NodeStageVolume',
            'NodePublishVolume',
            'NodeUnstageVolume',
            'NodeUnpublishVolume',
          ],
        },
        { given: ['driver-answered'] },
      ],
      unless: ['deadline exceeded', 'mount failed: exit status'],
      general: true,
      explanation:
        'The volume’s driver on this node was called, and these are its own words. The fault ' +
        'lies in it or in the storage behind it, not in the pod.',
      remedy:
        'Read the log of the driver’s node plugin on this node, from the first failure for this ' +
        'volume, and check the volume in the storage system.',
      checks: [PODS_ON_NODE, KERNEL_TAIL],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_attacher.go',
      sample: mountError('kubernetes.io/csi: mounter.SetUpAt failed: the pool is degraded'),
    },
    {
      id: 'csi-mode-unsupported',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['volume mode * not supported by driver'] }],
      explanation:
        'The pod uses the driver in a way that its CSIDriver object does not allow, such as an ' +
        'inline volume with a driver for claims only. Or that object is missing.',
      remedy:
        'Install the driver’s CSIDriver object with the right volumeLifecycleModes, or use the ' +
        'volume through a claim.',
      checks: ['kubectl get csidrivers'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_mounter.go',
      sample: mountError(
        'kubernetes.io/csi: mounter.SetupAt failed to check volume lifecycle mode: volume mode "Ephemeral" not supported by driver disk.example.com (no CSIDriver object)',
      ),
    },
    {
      id: 'access-mode-unsupported',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'Volume capability not supported',
            'Volume capabilities not supported',
            'is not supported for non-shared disk',
            'VolumeCapability is invalid',
            'VolumeCapabilities is invalid',
          ],
        },
      ],
      explanation:
        'The driver does not offer the access mode or volume mode that the PersistentVolume asks ' +
        'for. Usually a block disk is declared ReadWriteMany or ReadOnlyMany, which the built-in ' +
        'plugin let pass before an upgrade moved it to CSI.',
      remedy:
        'Use ReadWriteOnce, or a file share if several nodes need the volume. A claim’s modes ' +
        'cannot be edited, so set the PersistentVolume’s reclaim policy to Retain before you ' +
        'make the claim again, or the disk is deleted with it.',
      checks: ['kubectl get pv'],
      source: 'kubernetes-sigs/aws-ebs-csi-driver pkg/driver/controller.go',
      sample: attachError(
        'rpc error: code = InvalidArgument desc = Volume capability not supported',
      ),
    },
    {
      id: 'claim-not-usable',
      codes: ['volume-mount-failed', 'sync-failed'],
      when: [
        { anywhere: ['PVC is being deleted', 'PVC is not bound', 'has non-bound phase'] },
        { error: ['failed to fetch PVC * not found'] },
      ],
      explanation:
        'The pod’s PersistentVolumeClaim is missing, unbound or being deleted, so the kubelet ' +
        'will not mount it.',
      remedy:
        'Describe the claim. A deletion cannot be undone, and finishes when no pod uses it: to ' +
        'keep the data, first set the PersistentVolume’s reclaim policy to Retain. Then create ' +
        'the claim again, and recreate the pod.',
      checks: [CLAIMS],
      source:
        'kubernetes/kubernetes pkg/kubelet/volumemanager/populator/desired_state_of_world_populator.go',
      sample: mountError('error processing PVC shop/data: PVC is being deleted'),
    },
    {
      id: 'volume-mode-mismatch',
      codes: ['volume-mount-failed', 'container-create-failed'],
      when: [
        {
          anywhere: [
            'has volumeMode Block, but is specified in volumeMounts',
            'has volumeMode Filesystem, but is specified in volumeDevices',
          ],
        },
      ],
      explanation: 'The claim’s volumeMode does not match the way the container uses it.',
      remedy:
        'List a Block volume under volumeDevices, and a Filesystem volume under volumeMounts.',
      checks: [CLAIMS],
      source:
        'kubernetes/kubernetes pkg/kubelet/volumemanager/populator/desired_state_of_world_populator.go',
      sample: mountError('volume data has volumeMode Block, but is specified in volumeMounts'),
    },
    {
      id: 'volume-held-by-other-pod',
      codes: ['volume-mount-failed', 'unschedulable'],
      when: [{ anywhere: ['ReadWriteOncePod access mode * already'] }],
      explanation: 'The claim is ReadWriteOncePod, and another pod has it.',
      remedy:
        'Stop the other pod, or wait for it to finish terminating. Give a Deployment the ' +
        'Recreate strategy.',
      checks: [CLAIMS],
      source: 'kubernetes/kubernetes pkg/volume/util/operationexecutor/operation_generator.go',
      sample: mountError(
        'volume uses the ReadWriteOncePod access mode and is already in use by another pod',
      ),
    },
    {
      id: 'volume-plugin-missing',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['no volume plugin matched'] }],
      explanation:
        'This kubelet has no plugin for the volume’s type. In-tree plugins such as glusterfs, ' +
        'rbd and cephfs have been removed from Kubernetes, and a FlexVolume driver must be ' +
        'installed on each node.',
      remedy:
        'Move the volume to the storage’s CSI driver with a new PersistentVolume, setting the ' +
        'old one’s reclaim policy to Retain first. Or install the FlexVolume driver.',
      checks: ['kubectl get pv -o yaml'],
      source: 'kubernetes/kubernetes pkg/volume/plugins.go',
      sample: mountError(
        'failed to get Plugin from volumeSpec for volume "data" err=no volume plugin matched',
      ),
    },
    {
      id: 'volume-expansion-fails',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['NodeExpandVolume failed', 'resize of device * failed'] }],
      explanation:
        'The disk was enlarged, but growing its file system on the node fails. The file system ' +
        'needs a check, or the device has not shown its new size yet.',
      remedy:
        'Read resize2fs’s or xfs_growfs’s words in the error. If it asks for a check, snapshot ' +
        'the disk and run fsck while it is unmounted.',
      checks: ['lsblk', CLAIMS],
      source: 'kubernetes/kubernetes pkg/volume/util/operationexecutor/operation_generator.go',
      sample: mountError(
        'MountVolume.NodeExpandVolume failed with resize of device /dev/sdb failed: exit status 1',
      ),
    },
    {
      id: 'fs-group-slow',
      codes: ['volume-mount-failed', 'start-stalled'],
      when: [
        {
          anywhere: [
            'VolumePermissionChangeInProgress',
            'Setting volume ownership for * is taking longer than expected',
            'If the volume has a lot of files then setting volume ownership could be slow',
          ],
        },
      ],
      explanation:
        'With fsGroup set, the kubelet changes the owner of every file in the volume at each ' +
        'mount. On millions of files that takes minutes or hours. This line is also printed for ' +
        'volumes that finish quickly.',
      remedy:
        'If the pod is slow to start, set securityContext.fsGroupChangePolicy: OnRootMismatch, ' +
        'and let the current pass finish.',
      checks: [podFieldCheck('.spec.securityContext')],
      source: 'kubernetes/kubernetes pkg/volume/volume_linux.go',
      sample:
        'Setting volume ownership for ' +
        '/var/lib/kubelet/pods/5c1f/volumes/kubernetes.io~csi/data/mount is taking longer than ' +
        'expected, consider using OnRootMismatch',
    },
    {
      id: 'fs-group-refused',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['applyFSGroup failed'] }],
      explanation:
        'The volume is mounted, but the kubelet cannot give its files to the pod’s fsGroup. The ' +
        'server squashes root, or the file system is read-only or failing.',
      remedy:
        'On a network share, drop fsGroup or set the CSIDriver’s fsGroupPolicy to None, and set ' +
        'the owner on the server. On a disk, read the kernel’s log for errors.',
      checks: [podFieldCheck('.spec.securityContext'), KERNEL_TAIL],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_mounter.go',
      sample: mountError(
        'applyFSGroup failed for vol vol-1: lchown /var/lib/kubelet/pods/5c1f/volumes/data: operation not permitted',
      ),
    },
    {
      id: 'volumes-timed-out',
      codes: ['volume-mount-failed', 'sync-failed'],
      when: [
        {
          anywhere: [
            'Unable to attach or mount volumes',
            'timeout expired waiting for volumes to attach',
            'unmounted volumes=[',
          ],
        },
        { given: ['wait-ran-out'] },
      ],
      general: true,
      explanation:
        'The kubelet waited two minutes for the volumes listed as unmounted. This only sums up: ' +
        'the cause is in a FailedAttachVolume or FailedMount Event for one of them. With no such ' +
        'Event, an attach or mount hangs, or fsGroup is being applied to very many files.',
      remedy:
        'Look at the pod’s other Events and at the VolumeAttachment of the unmounted volume, ' +
        'then at the CSI driver’s log on this node. Volumes that are listed only as unattached ' +
        'are usually fine.',
      checks: ['kubectl -n {{namespace}} describe pod {{pod}}', ATTACHMENTS],
      source: 'kubernetes/kubernetes pkg/kubelet/volumemanager/volume_manager.go',
      sample:
        '  Warning  FailedMount  20s (x4 over 9m)  kubelet  Unable to attach or mount volumes: ' +
        'unmounted volumes=[data], unattached volumes=[data token]: timed out waiting for the ' +
        'condition',
    },
    {
      id: 'start-hangs-silently',
      codes: ['start-stalled'],
      when: [{}],
      general: true,
      explanation:
        'A step is under way and has not failed, so it has made no Event. Before any pull, that ' +
        'is a mount: the driver hangs, or fsGroup is being set on very many files. Otherwise it ' +
        'is a large image, or one that queues behind others. A kubelet that is down looks the ' +
        'same.',
      remedy:
        'Check that the node is Ready, then search its kubelet’s log for the pod’s name. For ' +
        'fsGroup, set fsGroupChangePolicy to OnRootMismatch.',
      checks: ['kubectl get node {{node}}', '{{kubeletLog}} | grep -F {{pod}}'],
      source: 'kubernetes/kubernetes pkg/kubelet/volumemanager/volume_manager.go',
      sample: 'Normal Scheduled 43m default-scheduler Successfully assigned shop/web-0 to node-a',
    },
  ],
};
