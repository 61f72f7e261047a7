apiVersion: apps/v1
kind: Deployment
metadata:
  name: statelayer-api
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels: {app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/component: api}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9700"}
    spec:
      containers:
        - name: statelayer
          args: [serve, --no-worker, --host=0.0.0.0, --port=8700, --metrics-host=0.0.0.0, --metrics-port=9700]
          envFrom:
            - configMapRef: {name: statelayer-settings}
          ports:
            - {name: http, containerPort: 8700}
            - {name: metrics, containerPort: 9700}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # /healthz does not ask the database. A restart would not bring that back, and would cut every stream.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # SIGTERM closes the port, so it must wait until proxies have stopped sending requests here.
            preStop:
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata:
  name: statelayer-api
spec:
  selector: {app.kubernetes.io/component: api}
  # The metrics port takes no key, so it is scraped on the pods and left out here.
  ports:
    - {name: http, port: 8700, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: statelayer-api
spec:
  maxUnavailable: 1
  # No pod is ready while the database is down, and that must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: api}
