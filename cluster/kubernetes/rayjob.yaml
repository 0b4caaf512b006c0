# One sweep from S3 to S3, on a cluster of its own that is deleted afterwards.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: cqbench-sweep
spec:
  entrypoint: >-
    cqbench sweep s3://my-bucket/predictions --benchmark s3://my-bucket/benchmark
    --store s3://my-bucket/store --workers 512
  backoffLimit: 2 # a new attempt resumes from the store's finished shards
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions:
      mode: token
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
  submitterPodTemplate: # KubeRay adds the command, `ray job submit`
    spec:
      restartPolicy: Never
      nodeSelector: *amd64
      securityContext: *not-root
      containers:
        - name: ray-job-submitter
          image: cqbench
          env: *no-metadata
          securityContext: *unprivileged
          resources:
            requests:
              cpu: 500m
              memory: 200Mi
            limits:
              cpu: "1"
              memory: 1Gi
