# kubectl create secret generic cqbench-serve --from-literal=token="$(openssl rand -hex 32)"
# kubectl apply -k cluster/kubernetes-serve
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - serve.yaml
images:
  - name: cqbench
    newName: registry.example.com/cqbench # where you pushed the image
    newTag: 0.1.0
