description: A preStop hook, a slow drain and a sidecar all share one grace period.

programs:
  - { container: app, shutdownTakes: 12s }
  - { container: proxy, shutdownTakes: 3s }

steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        terminationGracePeriodSeconds: 30
        initContainers:
          - { name: proxy, image: envoy:1.32, restartPolicy: Always }
        containers:
          - name: app
            image: shop/web:2.4
            lifecycle:
              preStop: { sleep: { seconds: 10 } }

  - at: 20s
    expect: { pod: web, ready: true }
  - delete: web

  # The hook took 10s, and the app is still draining. Its proxy must outlive it.
  - at: 38s
    expect: { pod: web, container: proxy, state: running }

  - at: 50s
    expect: { pod: web, exists: false }
  - expect: { pod: web, container: app, killed: false }
  - expect: { pod: web, container: proxy, killed: false }
