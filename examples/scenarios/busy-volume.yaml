description: A pod stays in the API for as long as its volume cannot be unmounted, even across a crash.

steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: db }
      spec:
        containers:
          - name: postgres
            image: postgres:17
            volumeMounts: [{ name: data, mountPath: /var/lib/postgresql }]
        volumes:
          - name: data
            persistentVolumeClaim: { claimName: db }

  - at: 10s
    inject: { fault: busy-mount, pod: db, volume: data }
  - delete: db

  - at: 30s
    inject: { fault: crash, for: 5s }

  - at: 1m
    expect: { pod: db, terminating: true, mounts: [data], hasAddress: false }
  - expect: { finding: volume-teardown-failed, pod: db }
  - heal: busy-mount

  - at: 3m
    expect: { pod: db, exists: false, mounts: [] }
