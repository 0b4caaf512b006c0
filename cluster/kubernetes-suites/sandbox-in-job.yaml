# As sandbox.yaml, for a job's own cluster.
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/securityContext/seccompProfile
  value:
    type: Unconfined
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/securityContext/appArmorProfile
  value:
    type: Unconfined
