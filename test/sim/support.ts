export const container = (name, more = {}) => ({ name, image: `${name}:1`, ...more });

export const pod = (name, spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, ...metadata },
  spec: { containers: [container('app')], ...spec },
});

export const WITH_VOLUME = {
  containers: [container('app', { volumeMounts: [{ name: 'data' }] })],
  volumes: [{ name: 'data', emptyDir: {} }],
};

export const seeds = (first, count) => Array.from({ length: count }, (_, i) => first + i);
