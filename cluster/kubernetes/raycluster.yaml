# A standing cluster for `cqbench submit`, with no workers while it is idle.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: cqbench
spec:
  rayVersion: 2.61.0
  authOptions:
    mode: token # KubeRay makes the token, in the Secret `cqbench`
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 60
    securityContext: &unprivileged # of the container that KubeRay adds to the head's pod
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams:
      num-cpus: "0" # its cores are the driver's
    template:
      spec:
        nodeSelector: &amd64
          kubernetes.io/arch: amd64
        securityContext: &not-root
          runAsNonRoot: true
          runAsUser: 1000
          seccompProfile:
            type: RuntimeDefault
        containers:
          - name: ray-head
            image: cqbench
            env: &no-metadata
              - name: AWS_EC2_METADATA_DISABLED
                value: "true"
              - name: RAY_USAGE_STATS_ENABLED
                value: "0"
            envFrom:
              - secretRef:
                  name: cqbench-s3 # AWS_ACCESS_KEY_ID and the like
                  optional: true
            securityContext: *unprivileged
            resources:
              requests: &head-size
                cpu: "2"
                memory: 8Gi
              limits: *head-size
  workerGroupSpecs:
    - groupName: workers
      replicas: 0
      minReplicas: 0
      maxReplicas: 64
      rayStartParams: {}
      template:
        spec:
          nodeSelector: *amd64
          securityContext: *not-root
          containers:
            - name: ray-worker
              image: cqbench
              env: *no-metadata
              securityContext: *unprivileged
              resources:
                requests: &worker-size
                  cpu: "8"
                  memory: 16Gi
                limits: *worker-size
