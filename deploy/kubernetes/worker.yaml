apiVersion: apps/v1
kind: Deployment
metadata:
  name: statelayer-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9700"}
    spec:
      # Nothing is routed to a worker, so it needs no preStop.
      containers:
        - name: statelayer
          args: [worker, --app=$(STATELAYER_APP), --metrics-host=0.0.0.0, --metrics-port=9700]
          envFrom:
            - configMapRef: {name: statelayer-settings}
            # STATELAYER_SECRET_*, STATELAYER_SEAL_KEY, and the keys of model providers.
            - secretRef: {name: statelayer-worker, optional: true}
          ports:
            - {name: metrics, containerPort: 9700}
          # The port opens once the worker takes runs, and the pod is ready from then on.
          startupProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          # This does not ask for /metrics, which waits for the database. An outage must not restart workers.
          livenessProbe:
            tcpSocket: {port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
