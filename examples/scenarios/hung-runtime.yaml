description: While the runtime cannot be listed the node goes NotReady, and leaves its pods alone.

steps:
  - addStatic:
      apiVersion: v1
      kind: Pod
      metadata: { name: etcd, namespace: kube-system }
      spec:
        hostNetwork: true
        containers: [{ name: etcd, image: etcd:3.6 }]

  - at: 20s
    expect: { nodeReady: true }
  - inject: { fault: hang, call: list-runtime, for: 5m }

  - at: 4m
    expect: { nodeReady: false }
  - expect: { finding: pleg-unhealthy }

  - at: 6m
    expect: { nodeReady: true }
  - expect: { pod: kube-system/etcd-node-1, container: etcd, state: running, restarts: 0 }
