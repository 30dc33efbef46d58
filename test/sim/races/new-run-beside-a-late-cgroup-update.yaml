seed: 11694
converge: false
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: elastic }
      spec:
        containers:
          - { name: app, image: app:1, resources: {} }
        initContainers:
          - name: proxy
            image: app:1
            restartPolicy: Always
            resources:
              limits: { memory: 256Mi }
  - at: 1s
    inject: { fault: hang, for: 2.1s }
  - at: 1s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: elastic }
      spec:
        containers:
          - name: app
            image: app:1
            resources:
              limits: { memory: 64Mi }
        initContainers:
          - name: proxy
            image: app:1
            restartPolicy: Always
            resources:
              limits: { memory: 256Mi }
  - at: 2s
    inject: { fault: late-effect, call: update-cgroup }
  - at: 2s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: elastic }
      spec:
        containers:
          - name: app
            image: app:1
            resources:
              limits: { memory: 256Mi }
        initContainers:
          - name: proxy
            image: app:1
            restartPolicy: Always
            resources:
              limits: { memory: 256Mi }
  - at: 6.3s
