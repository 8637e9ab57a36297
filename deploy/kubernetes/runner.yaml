apiVersion: apps/v1
kind: Deployment
metadata:
  name: runner
spec:
  selector:
    matchLabels: {app: runner}
  template:
    metadata:
      labels: {app: runner}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostUsers: false # which an unmasked /proc requires
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: Unconfined} # to make user namespaces
        appArmorProfile: {type: Unconfined} # to mount in them
      containers:
        - name: runner
          image: fish-arena-runner
          args: [runner, --warm-bots=4]
          env:
            - {name: ARENA_ADDR, value: "server:50051"}
            - name: ARENA_TOKEN
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_RUNNER_TOKEN}}
          # It plays a game on each core of its limit. The memory is for two tables of four and the
          # warm bots, each at its own limit.
          resources:
            limits: {cpu: "2", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            procMount: Unmasked # to mount a /proc of the sandbox's own
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: runner
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: runner}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
