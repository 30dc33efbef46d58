import { V1Container, V1EphemeralContainer, V1PodSpec } from '@kubernetes/client-node';
import { V1PodSecurityContext, V1SecurityContext, V1VolumeMount } from '@kubernetes/client-node';
import { expect, test } from 'vitest';
import { PodManifest } from '../../src/node/pods/manifest.js';
import { findUnsupported } from '../../src/agent/pods/support.js';
import { ContainerSpec, PodSpec } from '../../src/events/index.js';
import { podWith } from './support.js';

const abilities = { unsafeSysctls: ['net.core.*'], appArmor: false };
const mounting = { volumeMounts: [{ name: 'v', mountPath: '/v' }] };
const volume = (source: object) => ({ volumes: [{ name: 'v', ...source }] });
const sysctl = (name: string) => ({ securityContext: { sysctls: [{ name, value: '1' }] } });
const appArmor = (type: string) => ({ securityContext: { appArmorProfile: { type } } });
const init = (restartPolicy: string) => ({
  initContainers: [{ name: 'init', image: 'init:1', restartPolicy }],
});

test.each([
  [mounting, volume({ nfs: {} }), 'nfs volume "v"'],
  [mounting, volume({ emptyDir: { medium: 'HugePages' } }), 'medium HugePages'],
  [mounting, volume({ projected: { sources: [{ podCertificate: {} }] } }), 'podCertificate'],
  [{}, { hostUsers: false }, 'hostUsers'],
  [{}, { hostnameOverride: 'a' }, 'hostnameOverride'],
  [{}, { resourceClaims: [{ name: 'gpu' }] }, 'resourceClaims'],
  [{}, { securityContext: { supplementalGroupsPolicy: 'Strict' } }, 'supplementalGroupsPolicy'],
  [{}, sysctl('kernel/msgmax'), 'kernel.msgmax'],
  [{}, { hostNetwork: true, ...sysctl('net.core.somaxconn') }, 'of the host'],
  [{}, appArmor('RuntimeDefault'), 'appArmorProfile'],
  [{ resources: { limits: { cpu: 1, 'example.com/gpu': 1 } } }, {}, 'resource example.com/gpu'],
  [{}, { resources: { limits: { 'hugepages-2Mi': '2Mi' } } }, 'resource hugepages-2Mi'],
  [{}, { overhead: { 'hugepages-2Mi': '2Mi' } }, 'resource hugepages-2Mi'],
  [{ restartPolicyRules: [{}] }, {}, 'restartPolicyRules'],
  [{ volumeDevices: [{ name: 'v' }] }, {}, 'volumeDevices'],
  [{ env: [{ name: 'A', valueFrom: { fileKeyRef: {} } }] }, {}, 'fileKeyRef'],
  [{ command: 'sh' }, {}, 'spec.containers.0.command should be a list'],
])('a pod with %j %j is refused by name', (container, spec, name) => {
  expect(findUnsupported(podWith(container, spec), abilities)).toEqual([
    expect.stringContaining(name),
  ]);
});

test.each([
  [{}, volume({ nfs: {} })],
  [{ resources: { limits: { 'example.com/gpu': '0', 'hugepages-2Mi': 0 } } }, {}],
  [appArmor('Unconfined'), appArmor('RuntimeDefault')],
  [{}, init('Always')],
])('a pod with %j %j needs nothing that the node lacks', (container, spec) => {
  expect(findUnsupported(podWith(container, spec), abilities)).toEqual([]);
});

const REFUSED = [
  'hostUsers',
  'hostnameOverride',
  'resourceClaims',
  'restartPolicyRules',
  'supplementalGroupsPolicy',
  'volumeDevices',
];
const FOR_THE_CONTROL_PLANE = [
  'automountServiceAccountToken',
  'preemptionPolicy',
  'schedulerName',
  'schedulingGates',
  'serviceAccount',
  'topologySpreadConstraints',
];
/** These bear only on persistent volumes or on Windows. */
const WITHOUT_OCCASION = ['fsGroupChangePolicy', 'seLinuxChangePolicy', 'windowsOptions'];

const spec = PodManifest.required.spec;
const container = spec.required.containers.type;

test.each([
  ['a pod', V1PodSpec, [spec, PodSpec]],
  ['a container', V1Container, [container, ContainerSpec]],
  ['an ephemeral container', V1EphemeralContainer, [container, ContainerSpec]],
  ['a pod’s security context', V1PodSecurityContext, [spec.optional.securityContext]],
  ['a container’s security context', V1SecurityContext, [container.optional.securityContext]],
  ['a mount', V1VolumeMount, [container.optional.volumeMounts.type]],
])('no field of %s in the API is overlooked', (_, model, codecs) => {
  const read = codecs.flatMap(({ required, optional }) =>
    Object.keys({ ...required, ...optional }),
  );
  const known = [...read, ...REFUSED, ...FOR_THE_CONTROL_PLANE, ...WITHOUT_OCCASION];
  const fields = model.getAttributeTypeMap().map(({ baseName }) => baseName);
  expect(fields.filter((field) => !known.includes(field))).toEqual([]);
});
