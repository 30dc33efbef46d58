import type { Family } from '../row.js';
import { ATTACHMENTS, CLAIMS, KERNEL_TAIL } from './node-checks.js';
import { attachError, mountError } from './node-samples.js';

export const ATTACHING: Family = {
  title: 'Attaching a volume',
  rows: [
    {
      id: 'volume-attached-elsewhere',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'Multi-Attach error',
            'already exclusively attached to one node',
            'Volume is already used by pod',
            'Volume is already used by * in different namespaces',
          ],
        },
      ],
      explanation:
        'The volume can be attached to one node at a time (ReadWriteOnce), and another node ' +
        'still has it. Either the old pod still runs there, as in a Deployment’s rolling update, ' +
        'or that node died and cannot confirm the unmount. For a few seconds after a pod moves, ' +
        'this is normal.',
      remedy:
        'If the old pod runs, stop it, and give its Deployment the Recreate strategy. If its ' +
        'node is down, first make sure that the machine is really off, since two writers corrupt ' +
        'the volume. Then taint it node.kubernetes.io/out-of-service, or delete the Node, to ' +
        'release the VolumeAttachment.',
      checks: [ATTACHMENTS, CLAIMS, 'kubectl get nodes'],
      source: 'kubernetes/kubernetes pkg/controller/volume/attachdetach/reconciler/reconciler.go',
      sample:
        '  Warning  FailedAttachVolume  5s  attachdetach-controller  Multi-Attach error for ' +
        'volume "pvc-41d7" Volume is already used by pod(s) web-6b7c-x2k4p',
    },
    {
      id: 'disk-held-by-other-machine',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'RESOURCE_IN_USE_BY_ANOTHER_RESOURCE',
            'VolumeInUse:',
            "The resource 'volume' is in use",
          ],
        },
        {
          error: [
            'is already being used by',
            'already attached to',
            'failed to publish volume: volume is attached',
            'is attached to another',
            'currently attached to',
            'is attached to a different',
            'dangling attach',
            'already published to',
          ],
        },
        {
          error: [
            'still mounted on node',
            'already mounted at more than one place',
            'already published to',
            'published to another node',
          ],
        },
      ],
      outranks: ['attach-refused-by-cloud'],
      explanation:
        'The storage provider has the disk attached to another machine. A detach has not ' +
        'finished, a removed node kept the disk, or two PersistentVolumes name the same one.',
      remedy:
        'Find that machine in the provider’s console. If the detach does not finish within ' +
        'minutes, check that nothing there has the disk mounted, or stop the machine, and then ' +
        'detach it by hand.',
      checks: [ATTACHMENTS],
      source:
        'kubernetes-sigs/gcp-compute-persistent-disk-csi-driver pkg/gce-cloud-provider/compute/gce-compute.go',
      sample: attachError(
        "googleapi: Error 400: RESOURCE_IN_USE_BY_ANOTHER_RESOURCE - The disk resource 'disks/pvc-41d7' is already being used by 'instances/node-b'",
      ),
    },
    {
      id: 'attachment-limit-reached',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'AttachmentLimitExceeded',
            'Attachment limit exceeded',
            'maximum number of data disks',
            "Exceeded limit 'maximum_persistent_disks'",
          ],
        },
        { error: ['no device names available', 'max attachments', 'max number of attachments'] },
      ],
      explanation:
        'The machine has as many disks as its type allows. The scheduler thought that there was ' +
        'room, usually because network interfaces or disks attached outside Kubernetes take ' +
        'slots too.',
      remedy:
        'Move the pod to another node, or use a larger machine type. Lower the limit that the ' +
        'CSI node plugin reports, so that the scheduler counts rightly.',
      checks: ['kubectl get csinode {{node}} -o yaml', ATTACHMENTS],
      source: 'kubernetes-sigs/aws-ebs-csi-driver pkg/driver/controller.go',
      sample: attachError('Attachment limit exceeded for volume "vol-0a1" on node "i-0b2"'),
    },
    {
      id: 'disk-in-other-zone',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'InvalidVolume.ZoneMismatch',
            'not in the same zone as the VM',
            'not in the same availability zone as instance',
            'cannot be attached to the VM because it is not in zone',
          ],
        },
      ],
      explanation:
        'The disk is in one availability zone and the node in another. The PersistentVolume has ' +
        'no node affinity for its zone, so the scheduler did not know.',
      remedy:
        'Run the pod in the disk’s zone, or restore a snapshot of the disk in the node’s. Give ' +
        'new claims a StorageClass with volumeBindingMode: WaitForFirstConsumer.',
      checks: [
        'kubectl get nodes -L topology.kubernetes.io/zone',
        'kubectl describe pv {{volume}}',
      ],
      source: 'https://github.com/jenkins-infra/azure/pull/1406',
      sample: attachError(
        "Disk pvc-41d7 cannot be attached to the VM because it is not in the same zone as the VM. VM zone: '1'. Disk zone: '2'.",
      ),
    },
    {
      id: 'disk-does-not-exist',
      codes: ['volume-mount-failed'],
      when: [
        { anywhere: ['InvalidVolume.NotFound'] },
        {
          error: [
            'Could not find disk',
            'Volume not found',
            "The volume 'vol-* does not exist",
            'ResourceNotFound * Microsoft.Compute/disks',
            'Disk * is not found',
            'The object or item referred to could not be found',
          ],
        },
      ],
      explanation:
        'The storage provider has no disk with the id in the PersistentVolume. It was deleted ' +
        'outside Kubernetes, or belongs to another region, account or project.',
      remedy:
        'Compare the PersistentVolume’s volumeHandle with the provider’s list of disks. If it is ' +
        'gone, restore it from a snapshot under a new PersistentVolume. Deleting the claim gives ' +
        'the pod a new, empty disk.',
      checks: ['kubectl describe pv {{volume}}'],
      source: 'kubernetes-sigs/aws-ebs-csi-driver pkg/cloud/cloud.go',
      sample: attachError(
        'Could not attach volume "vol-0a1" to node "i-0b2": InvalidVolume.NotFound: The volume \'vol-0a1\' does not exist.',
      ),
    },
    {
      id: 'machine-unknown-to-driver',
      codes: ['volume-mount-failed'],
      when: [
        {
          error: [
            'Instance "*" not found',
            'InvalidInstanceID.NotFound',
            'Could not find instance',
            'error finding instance * instance not found',
            'failed to get azure instance id',
            "node wasn't found",
            'failed to find VirtualMachine for node',
            'server not found',
          ],
        },
      ],
      explanation:
        'The storage provider knows no machine for this node. The machine is gone and its Node ' +
        'is left, the Node’s providerID is wrong, or the driver’s credentials are for another ' +
        'account or region.',
      remedy:
        'Delete the Node if its machine is gone. Otherwise compare its providerID, and the ' +
        'driver’s region and account, with the machine’s.',
      checks: ['kubectl get nodes -o custom-columns=NAME:.metadata.name,ID:.spec.providerID'],
      source: 'kubernetes-sigs/aws-ebs-csi-driver pkg/driver/controller.go',
      sample: attachError('Instance "i-0a1" not found'),
    },
    {
      id: 'disk-type-unsuited-to-machine',
      codes: ['volume-mount-failed'],
      when: [
        {
          error: [
            'disk type cannot be used by',
            'not supported for the VM size',
            'is not supported for VM size',
            'Requested operation cannot be performed because the VM size',
            'can be attached only to',
          ],
        },
      ],
      explanation:
        'This kind of disk cannot be attached to this kind of machine, as with premium disks on ' +
        'sizes that lack them, or older disk types on the newest machines.',
      remedy:
        'Keep the pod on nodes of a type that takes the disk, or copy its data to a volume of a ' +
        'class that suits them.',
      checks: ['kubectl get nodes -L node.kubernetes.io/instance-type'],
      source:
        'kubernetes-sigs/gcp-compute-persistent-disk-csi-driver pkg/gce-pd-csi-driver/controller.go',
      sample: attachError('pd-standard disk type cannot be used by c3-standard-4 machine type'),
    },
    {
      id: 'attach-refused-by-cloud',
      codes: ['volume-mount-failed'],
      when: [
        {
          error: [
            'UnauthorizedOperation',
            'AuthorizationFailed',
            'is not authorized to perform: ec2:',
            "Required 'compute. * permission",
            'Could not attach volume * AssumeRoleWithWebIdentity',
            'Could not attach volume * failed to refresh cached credentials',
            'NoCredentialProviders',
          ],
        },
        {
          error: [
            'WebIdentityErr',
            'NoCredentialProviders',
            'failed to refresh cached credentials',
            'no EC2 IMDS role found',
          ],
        },
      ],
      explanation:
        'The cloud’s API refuses the CSI controller: its identity has no credentials, or lacks ' +
        'the right to attach this disk.',
      remedy:
        'Grant the action that the error names to the identity of the driver’s controller, on ' +
        'the disk and the machine, and on the disk’s key if it is encrypted. Restart the ' +
        'controller if its role changed.',
      checks: ['kubectl get pods -A -o wide | grep -i csi'],
      source: 'https://github.com/kubernetes-sigs/azuredisk-csi-driver/issues/403',
      sample: attachError(
        'Could not attach volume "vol-0a1" to node "i-0b2": UnauthorizedOperation: You are not authorized to perform this operation.',
      ),
    },
    {
      id: 'attach-throttled',
      codes: ['volume-mount-failed'],
      when: [
        {
          error: [
            'RequestLimitExceeded',
            'TooManyRequests',
            'rateLimitExceeded',
            'azure cloud provider throttled',
            'client throttled',
            'RATE_LIMIT_EXCEEDED',
            'RESOURCE_OPERATION_RATE_EXCEEDED',
            'AttachVolume * 429 Too Many Requests',
            'AttachVolume * rate limit exceeded',
          ],
        },
      ],
      explanation:
        'The cloud’s API is limiting this account’s requests, so disk operations are put off. ' +
        'Other clusters and tools in the account use the same allowance.',
      remedy:
        'It passes when the rate falls. Find what makes the calls in the cloud’s audit log, and ' +
        'move fewer pods at once.',
      source: 'kubernetes-sigs/aws-ebs-csi-driver pkg/cloud/cloud.go',
      sample: attachError(
        'Could not attach volume "vol-0a1" to node "i-0b2": RequestLimitExceeded: Request limit exceeded.',
      ),
    },
    {
      id: 'attacher-silent',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'timed out waiting for external-attacher',
            'Attach timeout for volume',
            'attachment timeout for volume',
          ],
        },
      ],
      explanation:
        'Nothing completed the VolumeAttachment in time. The CSI driver’s controller is missing, ' +
        'down or stuck on its provider. Or the driver needs no attaching, and lacks the ' +
        'CSIDriver object that says so.',
      remedy:
        'Check that the driver’s controller runs, and read the log of its csi-attacher ' +
        'container. For NFS, EFS and the like, install the CSIDriver object with attachRequired: ' +
        'false.',
      checks: [ATTACHMENTS, 'kubectl get csidrivers', 'kubectl get pods -A -o wide | grep -i csi'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_attacher.go',
      sample: attachError(
        'timed out waiting for external-attacher of disk.example.com CSI driver to attach volume vol-1',
      ),
    },
    {
      id: 'attach-timed-out',
      codes: ['volume-mount-failed'],
      when: [
        { error: ['AttachVolume * deadline exceeded'] },
        { error: ['deadline exceeded'], given: ['attaching'] },
      ],
      outranks: ['csi-call-timed-out'],
      general: true,
      explanation:
        'The CSI driver’s controller did not finish attaching the disk in time. The provider is ' +
        'slow, the controller cannot reach its API, or the disk is stuck in an earlier attach or ' +
        'detach.',
      remedy:
        'It often passes on a retry. If not, read the controller’s log, and look at the disk’s ' +
        'state in the provider’s console.',
      checks: ['kubectl describe volumeattachments'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_attacher.go',
      sample: attachError('rpc error: code = DeadlineExceeded desc = context deadline exceeded'),
    },
    {
      id: 'attacher-reports-failure',
      codes: ['volume-mount-failed'],
      when: [{ given: ['attaching', 'driver-answered'] }],
      unless: ['deadline exceeded'],
      outranks: ['csi-driver-reports-failure'],
      general: true,
      explanation:
        'The CSI driver’s controller was asked to attach the volume to this node, and these are ' +
        'its own words. Nothing has been tried on the node itself yet.',
      remedy:
        'Read the log of the driver’s controller and of its csi-attacher container, and look at ' +
        'the disk and the machine in the storage system.',
      checks: ['kubectl describe volumeattachments', 'kubectl get pods -A -o wide | grep -i csi'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_attacher.go',
      sample: attachError('rpc error: code = Internal desc = the array rejected the mapping'),
    },
    {
      id: 'attachment-being-deleted',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['volume attachment is being deleted'] }],
      explanation:
        'An earlier attachment of this volume to the node is still being undone, and no new one ' +
        'can be made until that ends. If it lasts, the detach is failing.',
      remedy:
        'Read the detachError in the VolumeAttachment and the csi-attacher’s log, and mend that. ' +
        'Remove its finalizer only when the provider shows the disk as detached.',
      checks: ['kubectl describe volumeattachments'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_attacher.go',
      sample: attachError('volume attachment is being deleted'),
    },
    {
      id: 'volume-not-yet-attached',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'not attached according to node status',
            'has not been added to the list of VolumesInUse',
            'is not yet attached according to',
          ],
        },
        { given: ['attaching', 'wait-ran-out'] },
      ],
      outranks: ['volumes-timed-out'],
      general: true,
      explanation:
        'The kubelet waits for the control plane to attach the volume. That is normal for some ' +
        'seconds. If it lasts, the attach is failing, or another node still has the volume.',
      remedy:
        'Look for a FailedAttachVolume Event on the pod, and for an error in the volume’s ' +
        'VolumeAttachment.',
      checks: [ATTACHMENTS],
      source: 'kubernetes/kubernetes pkg/volume/util/operationexecutor/operation_generator.go',
      sample: mountError('Volume not attached according to node status'),
    },
    {
      id: 'attachment-object-missing',
      codes: ['volume-mount-failed'],
      when: [
        { anywhere: ['"volumeattachments" * no relationship found'] },
        {
          error: ['volumeattachments.storage.k8s.io * not found', 'volume attachment * not found'],
        },
      ],
      explanation:
        'The Node’s status says that the volume is attached, but it has no VolumeAttachment. The ' +
        'attach-detach controller lost track of it, as when it restarts during a detach, or ' +
        'someone deleted the object.',
      remedy:
        'Move the pod to another node, or restart kube-controller-manager, so that the volume is ' +
        'attached afresh.',
      checks: [ATTACHMENTS],
      source: 'https://github.com/kubernetes/kubernetes/issues/120571',
      sample: mountError(
        'User "system:node:node-a" cannot get resource "volumeattachments" at the cluster scope: no relationship found between node node-a and this object',
      ),
    },
    {
      id: 'volume-no-longer-staged',
      codes: ['volume-mount-failed'],
      when: [
        {
          error: [
            'does not appear staged',
            'special device * globalmount* does not exist',
            'staging path * is not a mountpoint',
          ],
        },
      ],
      explanation:
        'The kubelet holds the volume to be mounted on the node already, and it is not. It was ' +
        'unmounted or detached behind the kubelet’s back, or the driver’s pod sees another ' +
        'kubelet folder than the kubelet does.',
      remedy:
        'Move every pod that uses the volume off this node, or restart the kubelet, so that it ' +
        'is staged afresh. If all volumes fail so, compare the driver’s kubelet path with the ' +
        'node’s.',
      checks: ['grep -F globalmount /proc/mounts'],
      source: 'https://github.com/kubernetes-sigs/vsphere-csi-driver/issues/341',
      sample: mountError('volume vol-1 does not appear staged to /var/lib/kubelet/plugins/a'),
    },
    {
      id: 'attached-device-missing',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'Failed to find device path',
            'no device path for device',
            'failed to find disk on lun',
            'Error when getting device path',
          ],
        },
        {
          error: [
            'disk: * not attached to node',
            'Unable to find Device path for volume',
            'device * not found after',
          ],
        },
        { error: ['special device /dev/* does not exist'] },
      ],
      explanation:
        'The control plane holds the disk to be attached, but the node has no such device. It ' +
        'was detached behind Kubernetes’ back, udev has not made its link, or on vSphere the VM ' +
        'lacks disk.EnableUUID.',
      remedy:
        'Compare the provider’s view of the machine with lsblk. If the disk is not attached, ' +
        'move the pod to another node so that it is attached afresh. If it is, read the kernel’s ' +
        'log for why no device appeared.',
      checks: ['lsblk -o NAME,SERIAL,SIZE,MOUNTPOINT', 'ls -l /dev/disk/by-id', ATTACHMENTS],
      source: 'kubernetes-sigs/aws-ebs-csi-driver pkg/driver/node.go',
      sample: mountError(
        'Failed to find device path /dev/xvdba. no device path for device "/dev/xvdba" volume "vol-0a1" found',
      ),
    },
    {
      id: 'san-device-not-discovered',
      codes: ['volume-mount-failed'],
      when: [
        {
          error: [
            'device not found with serial',
            'VolumeDeviceNotFound',
            'volume device not found',
            'no fc disk found',
            'multipath device not found',
            'could not find multipath device',
            'failed to find multipath',
            'no iSCSI session',
            'Could not attach disk: Timeout after',
          ],
        },
      ],
      explanation:
        'The array has presented the volume, and the node cannot discover it. The data path is ' +
        'broken, not Kubernetes: the iSCSI or Fibre Channel network, zoning, the node’s ' +
        'initiator name, or iscsid or multipathd.',
      remedy:
        'Check that the node has sessions to the array’s data ports, that the array knows its ' +
        'initiator, and that iscsid and multipathd run.',
      checks: ['iscsiadm -m session', 'multipath -ll', KERNEL_TAIL],
      source: 'https://github.com/hpe-storage/co-deployments/issues/334',
      sample: mountError(
        'Error creating device for volume 41d7, err: device not found with serial 5a5a or target',
      ),
    },
    {
      id: 'longhorn-volume-not-ready',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['is not ready for workloads'] }, { error: ["hasn't been attached yet"] }],
      explanation:
        'Longhorn cannot bring the volume up. Its replicas cannot be scheduled for lack of disks ' +
        'or space, all have failed, or it is still being restored or attached.',
      remedy:
        'Read the Longhorn volume’s conditions and robustness. Add space or lower the replica ' +
        'count if it is unscheduled. If it is faulted, salvage a replica or restore a backup, ' +
        'and delete no replica until then.',
      checks: [
        'kubectl -n longhorn-system get volumes.longhorn.io {{volume|}} -o wide',
        'kubectl -n longhorn-system get nodes.longhorn.io',
      ],
      source: 'longhorn/longhorn-manager csi/controller_server.go',
      sample: attachError(
        'rpc error: code = Aborted desc = volume pvc-41d7 is not ready for workloads',
      ),
    },
    {
      id: 'longhorn-attach-fails',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['failed to attach to node * with attachmentID'] }],
      general: true,
      explanation:
        'Longhorn accepted the request, and did not get the volume attached. Its engine cannot ' +
        'start on this node, often for lack of iscsid, or another node or an operation still ' +
        'holds the volume.',
      remedy:
        'Read the tickets in the Longhorn VolumeAttachment, and the logs of longhorn-manager and ' +
        'the instance manager on this node.',
      checks: [
        'kubectl -n longhorn-system get volumeattachments.longhorn.io {{volume|}} -o yaml',
        'systemctl status iscsid',
      ],
      source: 'longhorn/longhorn-manager csi/controller_server.go',
      sample: attachError(
        'volume pvc-41d7 failed to attach to node node-a with attachmentID csi-7d3e: waiting for the engine',
      ),
    },
    {
      id: 'iscsi-login-fails',
      codes: ['volume-mount-failed'],
      when: [
        {
          anywhere: [
            'iscsi: failed to sendtargets',
            'failed to get any path for iscsi disk',
            'iscsi: failed to attach disk',
          ],
        },
        { error: ['iscsiadm'] },
      ],
      explanation:
        'The node cannot log in to the iSCSI target. open-iscsi is missing or iscsid is stopped, ' +
        'the portal cannot be reached, or the target refuses this initiator’s name or CHAP ' +
        'secret.',
      remedy:
        'Install open-iscsi and start iscsid on every node. Then check the route to port 3260, ' +
        'and that the target allows the node’s initiator name, which must be unique.',
      checks: [
        'systemctl status iscsid',
        'iscsiadm -m session',
        'cat /etc/iscsi/initiatorname.iscsi',
      ],
      source: 'kubernetes/kubernetes pkg/volume/iscsi/iscsi_util.go',
      sample: mountError(
        'iscsi: failed to sendtargets to portal 10.0.0.9:3260 output: iscsiadm: cannot make connection to 10.0.0.9: No route to host',
      ),
    },
    {
      id: 'rbd-image-has-watcher',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['rbd image {{rbdImage}} is still being used'] }],
      explanation:
        'Ceph sees another client with the RBD image mapped, usually a node that died or never ' +
        'unmapped it.',
      remedy:
        'Find the watcher with rbd status, and unmap the image there. If that node is dead, make ' +
        'sure that it is off, then blocklist its address in Ceph. Two writers corrupt the image.',
      checks: ['rbd status {{rbdImage}}'],
      source: 'ceph/ceph-csi internal/rbd/rbd_attach.go',
      sample: mountError('rbd image pool/csi-vol-41d7 is still being used'),
    },
    {
      id: 'rbd-map-fails',
      codes: ['volume-mount-failed'],
      when: [{ anywhere: ['rbd: map failed'] }],
      explanation:
        'The node’s kernel cannot map the RBD image. It lacks the rbd module or one of the ' +
        'image’s features, cannot reach Ceph’s monitors and OSDs, or is refused by them.',
      remedy:
        'Read the libceph and rbd lines in the kernel’s log, which say which. Load the module, ' +
        'turn off the unsupported feature, or open ports 3300, 6789 and 6800 to 7568.',
      checks: ["{{kernelLog}} | grep -E 'libceph|rbd'", 'ceph status'],
      source: 'ceph/ceph-csi internal/rbd/rbd_attach.go',
      sample: mountError(
        'rbd: map failed with error an error (exit status 110) occurred while running rbd args',
      ),
    },
    {
      id: 'ceph-refuses-driver',
      codes: ['volume-mount-failed'],
      when: [
        { error: ['rados: ret=-13', 'rados: ret=-1,', 'missing configuration for cluster ID'] },
      ],
      explanation:
        'Ceph’s driver cannot log in to the cluster: its key is wrong or lacks rights, or its ' +
        'ConfigMap has no entry for the StorageClass’s clusterID.',
      remedy:
        'Compare the Secret with ceph auth get, and the clusterID with the driver’s ConfigMap.',
      checks: ['kubectl get storageclass -o yaml'],
      source: 'ceph/ceph-csi internal/util/csiconfig.go',
      sample: mountError('failed to get connection: rados: ret=-13, Permission denied'),
    },
    {
      id: 'ceph-unreachable',
      codes: ['volume-mount-failed'],
      when: [{ error: ['rados: ret=-110'] }],
      explanation:
        'The driver on this node gets no answer from Ceph’s monitors. They are down or have new ' +
        'addresses, or the node cannot reach ports 3300 and 6789.',
      remedy:
        'Check Ceph’s health, then the monitors’ addresses in the driver’s ConfigMap, and the ' +
        'path to them from this node.',
      checks: [KERNEL_TAIL],
      source: 'ceph/ceph-csi internal/util/conn_pool.go',
      sample: mountError('connecting failed: rados: ret=-110, Connection timed out'),
    },
    {
      id: 'storage-module-missing',
      codes: ['volume-mount-failed'],
      when: [
        {
          error: [
            'while running modprobe',
            'modprobe: FATAL',
            'failed to load rbd kernel module',
            'fuse: device not found',
          ],
        },
      ],
      outranks: ['rbd-map-fails'],
      explanation:
        'The volume needs a kernel module that this node cannot load. Its kernel lacks it, or ' +
        'was upgraded without a reboot, or the driver’s pod does not see /lib/modules.',
      remedy:
        'Load the module on the host, after installing the kernel’s extra modules if need be, ' +
        'and have it loaded at boot.',
      checks: ['lsmod', 'uname -r'],
      source: 'ceph/ceph-csi internal/rbd/rbd_attach.go',
      sample: mountError('an error (exit status 1) occurred while running modprobe args: [rbd]'),
    },
  ],
};
