apiVersion: batch/v1
kind: Job
metadata:
  name: statelayer-migrate
spec:
  # A migration that meets a long transaction gives up with nothing changed, so it is safe to try again.
  backoffLimit: 10
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: {app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: Never
      containers:
        - name: statelayer
          args: [migrate]
          envFrom:
            - configMapRef: {name: statelayer-settings}
