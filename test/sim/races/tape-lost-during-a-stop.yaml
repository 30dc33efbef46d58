seed: 262663
programs:
  - { pod: pod-16, shutdownTakes: never }
steps:
  - at: 300ms
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: pod-16 }
      spec:
        containers:
          - name: app
            image: tools:latest
            readinessProbe: { exec: {}, periodSeconds: 5 }
  - at: 27.4s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: lost }
      spec:
        containers:
          - { name: app, image: app:1 }
  - at: 37.6s
    inject: { fault: shutdown }
  - at: 41.5s
    inject: { fault: crash, recoverFrom: nothing }
  - at: 41.8s
  - at: 43.7s
    inject: { fault: clock-step, direction: forward, by: 300ms }
  - at: 60s
    heal: all
