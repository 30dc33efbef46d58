apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: RequestResponse
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      [
        {
          group: '',
          resources: [pods, pods/status, pods/binding, pods/eviction, nodes, nodes/status],
        },
      ]
  - level: None
