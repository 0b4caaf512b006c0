# The cluster of ../kubernetes, with workers on which the sandbox of `cqbench suites` can start.
# kubectl apply -k cluster/kubernetes-suites
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
patches:
  - path: sandbox.yaml
    target:
      kind: RayCluster
  - path: sandbox-in-job.yaml
    target:
      kind: RayJob
