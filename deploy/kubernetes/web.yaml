apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: web
          image: fish-arena
          args: [web, --http-host=0.0.0.0]
          env:
            - {name: ARENA_ADDR, value: "server:50051"}
            - name: ARENA_WEB_TOKEN
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_WEB_TOKEN, optional: true}}
            - name: ARENA_TRUSTED_PROXIES
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_TRUSTED_PROXIES, optional: true}}
            - name: ARENA_BASE_PATH
              valueFrom: {secretKeyRef: {name: secrets, key: ARENA_BASE_PATH, optional: true}}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {port: http, path: /healthz}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {port: http, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 8080, targetPort: http}
