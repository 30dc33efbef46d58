apiVersion: v1
kind: Pod
metadata:
  name: checkout
spec:
  terminationGracePeriodSeconds: 45
  initContainers:
    - name: log-shipper
      image: fluent-bit:4.0
      restartPolicy: Always
  containers:
    - name: app
      image: shop/checkout:3.1
      lifecycle:
        preStop:
          exec:
            # Keep serving until the load balancer has noticed.
            command: [sleep, '15']
