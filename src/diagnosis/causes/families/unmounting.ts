import type { Family } from '../row.js';
import { kubeletError, unmountError } from './node-samples.js';

export const UNMOUNTING: Family = {
  title: 'Unmounting, and what is left of pods',
  rows: [
    {
      id: 'mount-held-open',
      codes: ['volume-teardown-failed', 'orphaned-pod-directory'],
      when: [{ error: ['target is busy', 'device is busy', 'device or resource busy'] }],
      explanation:
        'A process outside the pod still has a file or its working directory in the volume, or ' +
        'something is mounted inside it. Shells, backup agents and security scanners do this.',
      remedy:
        'Find that process or mount, and end it. The kubelet then finishes by itself. Do not ' +
        'delete the directory while it is mounted: that deletes the volume’s data.',
      checks: ['fuser -vm {{volumePath}}', 'grep -lF {{uid}} /proc/[0-9]*/mountinfo'],
      source: 'kubernetes/kubernetes staging/src/k8s.io/mount-utils/mount_linux.go',
      sample: unmountError(
        'unmount failed: exit status 32 Output: umount: /var/lib/kubelet/pods/5c1f/volumes/data: target is busy.',
      ),
    },
    {
      id: 'staged-volume-held-open',
      codes: ['volume-teardown-failed'],
      when: [
        {
          error: ['target is busy', 'device is busy', 'device or resource busy'],
          given: ['unstaging'],
        },
      ],
      outranks: ['mount-held-open'],
      explanation:
        'No pod has the volume any more, but a process on the node still has a file or its ' +
        'working directory in the staging path, or something is mounted inside it.',
      remedy:
        'Find the volume’s globalmount folder, ask fuser -vm who holds it, and end that process. ' +
        'The volume is then unstaged and detached by itself. Do not force the detach while it is ' +
        'mounted: writes that are still in memory would be lost.',
      checks: ['grep -F globalmount /proc/mounts'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_attacher.go',
      sample: kubeletError(
        'Operation for "{volumeName:kubernetes.io/csi/disk.example.com^vol-1 podName: nodeName:}" failed. Error: UnmountDevice failed for volume "pvc-41d7" (UniqueName: "kubernetes.io/csi/disk.example.com^vol-1") on node "node-a" : rpc error: code = Internal desc = umount: globalmount: target is busy.',
      ),
    },
    {
      id: 'device-mounted-elsewhere',
      codes: ['volume-teardown-failed'],
      when: [{ anywhere: ['is still mounted by other references'] }],
      explanation:
        'The kubelet will not unmount the volume’s device while it is mounted somewhere else ' +
        'too. That is a leftover pod or subPath mount, or a copy made by a pod that mounts the ' +
        'kubelet’s directory from the host.',
      remedy:
        'Unmount the other paths that the error lists, once nothing uses them. Give pods that ' +
        'mount host directories mountPropagation: HostToContainer.',
      checks: ['grep -F {{volume}} /proc/mounts'],
      source: 'kubernetes/kubernetes pkg/volume/util/operationexecutor/operation_generator.go',
      sample: unmountError(
        'the device mount path "/var/lib/kubelet/plugins/globalmount" is still mounted by other references [/mnt/copy]',
      ),
    },
    {
      id: 'mount-point-not-empty',
      codes: ['volume-teardown-failed', 'orphaned-pod-directory'],
      when: [{ error: ['directory not empty'] }],
      explanation:
        'Files lie in the volume’s mount point on the node’s own disk, usually written while the ' +
        'volume was not mounted. The kubelet never deletes those, since they may be someone’s ' +
        'data.',
      remedy:
        'Confirm with findmnt that nothing is mounted there. Then look at the files, save what ' +
        'matters, and move them away.',
      checks: ['ls -lA {{volumePath}}', 'grep -F {{uid}} /proc/mounts'],
      source: 'kubernetes/kubernetes pkg/kubelet/kubelet_volumes.go',
      sample: unmountError(
        'remove /var/lib/kubelet/pods/5c1f/volumes/kubernetes.io~csi/data/mount: directory not empty',
      ),
    },
    {
      id: 'csi-volume-data-missing',
      codes: ['volume-teardown-failed', 'volume-mount-failed'],
      when: [
        {
          anywhere: [
            'failed to open volume data file',
            'failed to load volume data file',
            'failed to parse volume data file',
          ],
        },
      ],
      explanation:
        'The volume’s vol_data.json, which tells the kubelet which driver to call, is missing or ' +
        'damaged. An interrupted clean-up or a crash leaves this.',
      remedy:
        'Confirm that nothing is mounted under the volume’s directory. Then remove that ' +
        'directory, and restart the kubelet.',
      checks: ['grep -F {{uid}} /proc/mounts', 'ls -lR {{podDirectory}}/volumes'],
      source: 'kubernetes/kubernetes pkg/volume/csi/csi_plugin.go',
      sample: unmountError(
        'kubernetes.io/csi: unmounter failed to load volume data file [/var/lib/kubelet/pods/5c1f/volumes/kubernetes.io~csi/data/mount]: no such file or directory',
      ),
    },
    {
      id: 'block-volume-lost-device',
      codes: ['volume-teardown-failed'],
      when: [
        {
          error: [
            'UnmapBlockVolume failed',
            'GetLoopDevice failed',
            'removeLoopDevice failed',
            'losetup -',
          ],
        },
      ],
      outranks: ['mount-held-open'],
      explanation:
        'The kubelet holds a raw block volume through a loop device and a bind mount, and cannot ' +
        'release them. That happens when the device vanished under the pod, as after a crash of ' +
        'its storage.',
      remedy:
        'Once the pod’s containers are gone, detach its loop device with losetup -d and unmount ' +
        'the path in the error. A reboot of the drained node also clears both.',
      checks: ['losetup -l', 'grep volumeDevices /proc/mounts'],
      source:
        'longhorn/website content/kb/troubleshooting-pod-with-block-volume-is-stuck-in-terminating.md',
      sample: unmountError(
        'GetLoopDevice failed for path /var/lib/kubelet/plugins/kubernetes.io/csi/volumeDevices/pvc-41d7/dev/5c1f: no such device or address',
      ),
    },
    {
      id: 'volume-gone-before-unmount',
      codes: ['volume-teardown-failed'],
      when: [
        {
          error: [
            'stat /dev/* no such file or directory',
            'path "*" does not exist',
            'no such device',
          ],
        },
      ],
      unless: ['losetup', 'LoopDevice'],
      explanation:
        'The device or path behind the volume went away while it was still mounted, so the ' +
        'plugin cannot finish. A disk was detached by force or with its machine, or a local ' +
        'volume’s folder was deleted.',
      remedy:
        'Unmount what findmnt still shows for the volume by hand, or put the missing folder ' +
        'back. The kubelet then finishes. Check the file system before the disk is used again.',
      checks: ['findmnt {{volumePath}}', 'lsblk'],
      source: 'https://github.com/kubernetes-sigs/vsphere-csi-driver/issues/341',
      sample: unmountError(
        'error getting block device for volume: vol-1, err: lstat /dev/sdc: no such file or directory',
      ),
    },
    {
      id: 'driver-forgot-volume',
      codes: ['volume-teardown-failed'],
      when: [
        {
          error: [
            'does not exist in the volumes list',
            'TearDownAt failed: volume not mounted',
            'TearDownAt failed: volume * not found',
          ],
        },
      ],
      explanation:
        'The driver has no record of this volume or its mount, and answers with an error where ' +
        'it should do nothing. It lost its state in a restart, or the volume was deleted or ' +
        'unmounted behind its back. The kubelet will retry for ever.',
      remedy:
        'Upgrade the driver, and keep its state on the node’s disk. To free this pod, unmount ' +
        'the volume’s path by hand, confirm that nothing is mounted there, remove its directory ' +
        'and restart the kubelet.',
      checks: ['grep -F {{uid}} /proc/mounts'],
      source: 'https://github.com/NetApp/trident/issues/572',
      sample: unmountError(
        'kubernetes.io/csi: Unmounter.TearDownAt failed: rpc error: code = NotFound desc = volume id vol-1 does not exist in the volumes list',
      ),
    },
    {
      id: 'sub-path-not-cleaned',
      codes: ['volume-teardown-failed', 'orphaned-pod-directory'],
      when: [
        {
          error: [
            'error cleaning subPath mounts',
            'failed to remove subpath',
            'volume subpaths are still present',
            'failed to rmdir() subpath',
          ],
        },
      ],
      general: true,
      explanation:
        'A subPath bind mount of the pod, or the file that it was mounted on, is left under ' +
        'volume-subpaths. The kubelet keeps the volume until that is gone.',
      remedy:
        'Unmount whatever is still mounted there. Only when nothing is, remove the leftover entry.',
      checks: ['grep -F volume-subpaths /proc/mounts'],
      source: 'kubernetes/kubernetes pkg/volume/util/subpath/subpath_linux.go',
      sample: unmountError(
        'error cleaning subPath mounts for volume "data": error processing /var/lib/kubelet/pods/5c1f/volume-subpaths/data/web',
      ),
    },
    {
      id: 'orphaned-volume-files',
      codes: ['orphaned-pod-directory'],
      when: [{ anywhere: ['orphaned pod * found, but'] }, {}],
      general: true,
      explanation:
        'A pod that no longer exists left files under its volumes directory, often just a ' +
        'vol_data.json after a crash or a reboot. The kubelet will not delete what could be ' +
        'data. Running pods are not affected.',
      remedy:
        'Confirm that nothing is mounted under the pod’s directory, since deleting through a ' +
        'mount erases the volume. Then remove the leftovers. The next orphan, if any, is named ' +
        'after that.',
      checks: [
        'grep -F {{podDirectory}} /proc/mounts',
        'find {{podDirectory}} -xdev -maxdepth 4 -ls',
      ],
      source:
        'longhorn/website content/kb/troubleshooting-failure-to-delete-orphaned-pod-volume-directory.md',
      sample: kubeletError(
        'orphaned pod "5c1f0a7e-3b52-4d0c-9a41-7e2d6b8f1c33" found, but volume paths are still present on disk : There were a total of 1 errors similar to this. Turn up verbosity to see them.',
      ),
    },
  ],
};
