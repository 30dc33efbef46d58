description: A sandbox dies while the node is down. With one address in the pool, it must be released first.

node: { addresses: 1 }

steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: shop/web:2.4 }]

  - at: 10s
    inject: { fault: crash, for: 20s }
  - inject: { fault: sandbox-death, pod: web }
  - inject: { fault: lost-reply, call: stop-sandbox, for: 25s }

  - at: 4m
    expect: { pod: web, ready: true, hasAddress: true }
  - expect: { pod: web, container: app, restarts: 1 }
  - expect: { finding: ip-exhausted, state: absent }
