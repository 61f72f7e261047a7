# What every pod shares. kustomization.yaml merges this into each Deployment and the Job.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # Longer than preStop, STATELAYER_DRAIN_SECONDS and the hand-back of runs, even if the database is silent.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      # A Service whose name begins with statelayer would add variables that look like settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: tmp, emptyDir: {}}
      containers:
        - &container
          name: statelayer
          image: statelayer
          env:
            - name: STATELAYER_URL
              valueFrom:
                secretKeyRef: {name: statelayer-database, key: url}
            # Apart from the URL, so that it needs no escaping.
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: statelayer-database, key: password, optional: true}
          resources:
            # A process uses one core at most.
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      initContainers:
        # This fails, and is started again, until the Job has migrated. Without it a new server would migrate by itself.
        - <<: *container
          name: await-migration
          args: [status]
