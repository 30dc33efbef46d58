seed: 9315
node: { timing: engine }
programs:
  - { container: app, exitCode: 1, runs: 3 }
converge: false
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: elastic }
      spec:
        containers:
          - name: app
            image: app:1
            resizePolicy:
              - { resourceName: cpu, restartPolicy: RestartContainer }
            resources:
              limits: { cpu: 0.1, memory: 64Mi }
        initContainers:
          - name: proxy
            image: app:1
            restartPolicy: Always
            resources:
              requests: { memory: 32Mi }
              limits: { cpu: 0.2, memory: 64Mi }
  - at: 17.2s
    inject: { fault: hang, call: stop-container }
  - at: 17.2s
    inject: { fault: lost-reply, call: update-container }
  - at: 17.2s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: elastic }
      spec:
        containers:
          - name: app
            image: app:1
            resizePolicy:
              - { resourceName: cpu, restartPolicy: RestartContainer }
            resources:
              limits: { cpu: 1, memory: 256Mi }
        initContainers:
          - name: proxy
            image: app:1
            restartPolicy: Always
            resources:
              requests: { memory: 32Mi }
              limits: { cpu: 0.1, memory: 64Mi }
  - at: 18.2s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: elastic }
      spec:
        containers:
          - name: app
            image: app:1
            resizePolicy:
              - { resourceName: cpu, restartPolicy: RestartContainer }
            resources:
              limits: { cpu: 0.1, memory: 128Mi }
        initContainers:
          - name: proxy
            image: app:1
            restartPolicy: Always
            resources:
              requests: { memory: 32Mi }
              limits: { cpu: 0.2, memory: 128Mi }
  - at: 22.5s
