# statelayer on Kubernetes 1.30 or later, with a PostgreSQL of your own. docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - migrate.yaml
  - api.yaml
  - worker.yaml

images:
  # Build the Dockerfile with your handlers in it, and name the result here.
  - name: statelayer
    newName: registry.example.com/statelayer
    newTag: "1"

configMapGenerator:
  # Any setting of docs/settings.md that is not secret. A change replaces the pods.
  - name: statelayer-settings
    literals:
      - STATELAYER_APP=examples.fulfilment:app
      - STATELAYER_PUBLIC_URL=
      # Raise terminationGracePeriodSeconds in pod.yaml by as much as you raise this.
      - STATELAYER_DRAIN_SECONDS=8

labels:
  - pairs: {app.kubernetes.io/name: statelayer}
    includeSelectors: true

patches:
  - path: pod.yaml
    target: {kind: Deployment|Job}
  # The migration is what the others wait for.
  - patch: '[{"op": "remove", "path": "/spec/template/spec/initContainers"}]'
    target: {kind: Job}
