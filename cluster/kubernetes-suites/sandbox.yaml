# The default profiles forbid user namespaces and mounts. The pods stay unprivileged, without
# capabilities and not root, and each test gets a far stricter seccomp filter of its own.
- op: add
  path: /spec/workerGroupSpecs/0/template/spec/securityContext/seccompProfile
  value:
    type: Unconfined
- op: add
  path: /spec/workerGroupSpecs/0/template/spec/securityContext/appArmorProfile
  value:
    type: Unconfined
