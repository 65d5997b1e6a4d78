# It lies here, above kubernetes/, so that it may read redis.conf.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/redis.yaml
  - kubernetes/api.yaml
  - kubernetes/worker.yaml
configMapGenerator:
  - name: fleetlore-redis
    files: [redis.conf]
images:
  # Add newName: the place that you pushed the image to.
  - name: fleetlore
    newTag: 2.0.0
