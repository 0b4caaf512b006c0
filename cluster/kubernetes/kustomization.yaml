# kubectl apply -k cluster/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - raycluster.yaml
  # One sweep on a cluster of its own. Set its entrypoint, then list it here.
  # - rayjob.yaml
images:
  - name: cqbench
    newName: registry.example.com/cqbench # where you pushed the image
    newTag: 0.1.0
