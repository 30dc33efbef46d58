import * as m from './messages.js';
import { bool, bytes, enumeration, int32, int64, message, repeated, rpc } from './protobuf.js';
import { string, stringMap } from './protobuf.js';

const runtime = (method: string) => `runtime.v1.RuntimeService/${method}`;
const images = (method: string) => `runtime.v1.ImageService/${method}`;

const ofSandbox = { podSandboxId: [1, string] } as const;
const ofContainer = { containerId: [1, string] } as const;
const ofImage = { image: [1, m.ImageSpec] } as const;
const streamUrl = { url: [1, string] } as const;

const RuntimeCondition = message('RuntimeCondition', {
  type: [1, string],
  status: [2, bool],
  reason: [3, string],
  message: [4, string],
});
const RuntimeStatus = message('RuntimeStatus', { conditions: [1, repeated(RuntimeCondition)] });
const RuntimeConfig = message('RuntimeConfig', {
  networkConfig: [1, message('NetworkConfig', { podCidr: [1, string] })],
});

const LinuxRuntimeConfiguration = message('LinuxRuntimeConfiguration', {
  cgroupDriver: [1, enumeration('CgroupDriver', 'SYSTEMD', 'CGROUPFS')],
});

const SandboxFilter = message('PodSandboxFilter', { labelSelector: [3, stringMap] });
const ContainerFilter = message('ContainerFilter', { labelSelector: [4, stringMap] });

export const CALLS = {
  version: rpc(
    runtime('Version'),
    {},
    { runtimeName: [2, string], runtimeVersion: [3, string], runtimeApiVersion: [4, string] },
  ),
  status: rpc(
    runtime('Status'),
    { verbose: [1, bool] },
    { status: [1, RuntimeStatus], info: [2, stringMap] },
  ),
  runtimeConfig: rpc(runtime('RuntimeConfig'), {}, { linux: [1, LinuxRuntimeConfiguration] }),
  updateRuntimeConfig: rpc(
    runtime('UpdateRuntimeConfig'),
    { runtimeConfig: [1, RuntimeConfig] },
    {},
  ),

  runPodSandbox: rpc(
    runtime('RunPodSandbox'),
    { config: [1, m.SandboxConfig], runtimeHandler: [2, string] },
    ofSandbox,
  ),
  stopPodSandbox: rpc(runtime('StopPodSandbox'), ofSandbox, {}),
  removePodSandbox: rpc(runtime('RemovePodSandbox'), ofSandbox, {}),
  podSandboxStatus: rpc(
    runtime('PodSandboxStatus'),
    { ...ofSandbox, verbose: [2, bool] },
    { status: [1, m.SandboxStatus], info: [2, stringMap] },
  ),
  listPodSandbox: rpc(
    runtime('ListPodSandbox'),
    { filter: [1, SandboxFilter] },
    { items: [1, repeated(m.CriSandbox)] },
  ),

  createContainer: rpc(
    runtime('CreateContainer'),
    { ...ofSandbox, config: [2, m.ContainerConfig], sandboxConfig: [3, m.SandboxConfig] },
    ofContainer,
  ),
  startContainer: rpc(runtime('StartContainer'), ofContainer, {}),
  updateContainerResources: rpc(
    runtime('UpdateContainerResources'),
    { ...ofContainer, linux: [2, m.LinuxResources] },
    {},
  ),
  stopContainer: rpc(runtime('StopContainer'), { ...ofContainer, timeout: [2, int64] }, {}),
  removeContainer: rpc(runtime('RemoveContainer'), ofContainer, {}),
  containerStatus: rpc(runtime('ContainerStatus'), ofContainer, {
    status: [1, m.CriContainerStatus],
  }),
  listContainers: rpc(
    runtime('ListContainers'),
    { filter: [1, ContainerFilter] },
    { containers: [1, repeated(m.CriContainer)] },
  ),
  reopenContainerLog: rpc(runtime('ReopenContainerLog'), ofContainer, {}),
  listContainerStats: rpc(
    runtime('ListContainerStats'),
    {},
    { stats: [1, repeated(m.ContainerStats)] },
  ),

  execSync: rpc(
    runtime('ExecSync'),
    { ...ofContainer, cmd: [2, repeated(string)], timeout: [3, int64] },
    { stdout: [1, bytes], stderr: [2, bytes], exitCode: [3, int32] },
  ),
  exec: rpc(
    runtime('Exec'),
    {
      ...ofContainer,
      cmd: [2, repeated(string)],
      tty: [3, bool],
      stdin: [4, bool],
      stdout: [5, bool],
      stderr: [6, bool],
    },
    streamUrl,
  ),
  attach: rpc(
    runtime('Attach'),
    { ...ofContainer, stdin: [2, bool], tty: [3, bool], stdout: [4, bool], stderr: [5, bool] },
    streamUrl,
  ),
  portForward: rpc(runtime('PortForward'), { ...ofSandbox, port: [2, repeated(int32)] }, streamUrl),

  imageStatus: rpc(images('ImageStatus'), ofImage, { image: [1, m.Image] }),
  listImages: rpc(images('ListImages'), {}, { images: [1, repeated(m.Image)] }),
  pullImage: rpc(
    images('PullImage'),
    { ...ofImage, auth: [2, m.AuthConfig], sandboxConfig: [3, m.SandboxConfig] },
    { imageRef: [1, string] },
  ),
  removeImage: rpc(images('RemoveImage'), ofImage, {}),
  imageFsInfo: rpc(
    images('ImageFsInfo'),
    {},
    { imageFilesystems: [1, repeated(m.FilesystemUsage)] },
  ),

  /** containerd's own, served on the same socket. It refuses a task that is running. */
  deleteTask: rpc('containerd.services.tasks.v1.Tasks/Delete', ofContainer, {}),
};

/** containerd's own event stream, served on the same socket. CRI had none before containerd 1.7. */
export const CONTAINERD_EVENTS = rpc(
  'containerd.services.events.v1.Events/Subscribe',
  { filters: [1, repeated(string)] },
  { topic: [3, string] },
);
