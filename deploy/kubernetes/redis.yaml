# One Redis on one volume, with no failover.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fleetlore-redis
spec:
  serviceName: fleetlore-redis
  replicas: 1
  selector:
    matchLabels: {app: fleetlore-redis}
  template:
    metadata:
      labels: {app: fleetlore-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8
          args: [redis-server, /etc/redis/redis.conf, --bind, 0.0.0.0, --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: fleetlore, key: redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          # redis-cli exits with 0 on an error reply, such as LOADING.
          readinessProbe:
            exec: {command: [sh, -c, redis-cli ping | grep -q PONG]}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/redis, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap: {name: fleetlore-redis}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: fleetlore-redis
spec:
  clusterIP: None
  selector: {app: fleetlore-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
# Whoever reaches Redis needs no token. Give this label to trusted queue producers only.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fleetlore-redis
spec:
  podSelector:
    matchLabels: {app: fleetlore-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {fleetlore-redis-client: "true"}
      ports:
        - port: 6379
