# Only the active server is ever Ready, so the Deployment shows 1/2.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
spec:
  replicas: 2
  # A new server is not Ready until the old active one has gone, so a rollout must not wait for it.
  strategy:
    rollingUpdate: {maxUnavailable: 100%}
  progressDeadlineSeconds: 2147483647 # which stands for none
  selector:
    matchLabels: {app: server}
  template:
    metadata:
      labels: {app: server}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30 # running games get 20 s to end
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: server}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: fish-arena
          args: [serve, --no-web, --no-runner, --host=0.0.0.0, --insecure, --metrics-host=0.0.0.0]
          env:
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: secrets, key: REDIS_PASSWORD}}
            - name: ARENA_REDIS
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
            - name: ARENA_ADMIN_TOKEN
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_ADMIN_TOKEN}}
            - name: ARENA_RUNNER_TOKEN
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_RUNNER_TOKEN}}
            - name: ARENA_WEB_TOKEN
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_WEB_TOKEN, optional: true}}
            - name: ARENA_INVITATION_CODE
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_INVITATION_CODE, optional: true}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 1
            timeoutSeconds: 2
          # Not by gRPC health, which would restart the server that stands by.
          livenessProbe:
            httpGet: {port: metrics, path: /metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          # No CPU limit, since throttling stalls the referee.
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
# Leads to the active server.
apiVersion: v1
kind: Service
metadata:
  name: server
spec:
  selector: {app: server}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
# Lists both servers, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: server}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
