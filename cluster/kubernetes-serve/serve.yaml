# Rewards for trainers in this cluster, at http://cqbench-serve:8765. Replicas share nothing.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cqbench-serve
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app: cqbench-serve
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 300 # to answer the requests that are under way
      nodeSelector:
        kubernetes.io/arch: amd64
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault # --run-tests needs Unconfined, as in kubernetes-suites
      containers:
        - name: serve
          image: cqbench
          args: [serve, --host=0.0.0.0, --port=8765, --static-only]
          env:
            - name: CQBENCH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: cqbench-serve
                  key: token
          ports:
            - name: http
              containerPort: 8765
          readinessProbe:
            httpGet:
              path: /health
              port: http
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          resources:
            requests: &size
              cpu: "4"
              memory: 8Gi
            limits: *size
---
apiVersion: v1
kind: Service
metadata:
  name: cqbench-serve
spec:
  type: ClusterIP
  selector:
    app: cqbench-serve
  ports:
    - name: http
      port: 8765
      targetPort: http
