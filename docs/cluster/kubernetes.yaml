# A NATS server and four tunerd workers. This manifest has not been run on Kubernetes.
#
# It needs two secrets, and an image of your own that holds tunerd and your toolchain:
#   kubectl create secret generic tunerd-nats --from-literal=password=p$(openssl rand -hex 24)
#   openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=tunerd \
#     -addext subjectAltName=DNS:tunerd-nats,DNS:localhost -keyout key.pem -out cert.pem
#   kubectl create secret tls tunerd-tls --cert cert.pem --key key.pem
#
# To run a job from outside:
#   kubectl port-forward service/tunerd-nats 4222 &
#   export NATS_URL=tls://tuner:PASSWORD@localhost NATS_CA=cert.pem
#   tunerd run tune.toml --executor cluster
apiVersion: v1
kind: ConfigMap
metadata:
  name: tunerd-nats
data:
  server.conf: |
    jetstream { store_dir: /data }
    authorization { user: tuner, password: $PASSWORD }
    tls { cert_file: /tls/tls.crt, key_file: /tls/tls.key }
---
apiVersion: v1
kind: Service
metadata:
  name: tunerd-nats
spec:
  selector: { app: tunerd-nats }
  ports:
    - port: 4222
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tunerd-nats
spec:
  serviceName: tunerd-nats
  replicas: 1
  selector:
    matchLabels: { app: tunerd-nats }
  template:
    metadata:
      labels: { app: tunerd-nats }
    spec:
      containers:
        - name: nats
          image: nats:2
          args: [-c, /config/server.conf]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: { name: tunerd-nats, key: password }
          readinessProbe:
            tcpSocket: { port: 4222 }
          volumeMounts:
            - { name: config, mountPath: /config }
            - { name: tls, mountPath: /tls }
            - { name: data, mountPath: /data }
      volumes:
        - name: config
          configMap: { name: tunerd-nats }
        - name: tls
          secret: { secretName: tunerd-tls }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tunerd-worker
spec:
  replicas: 4
  selector:
    matchLabels: { app: tunerd-worker }
  template:
    metadata:
      labels: { app: tunerd-worker }
    spec:
      automountServiceAccountToken: false
      # One worker a node: pods share no lock files, so two would disturb each other's timings.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: tunerd-worker }
      containers:
        - name: worker
          image: YOUR-IMAGE
          command: [tunerd, worker, --name, $(NODE), --scratch, /scratch, --jobs, "8"]
          env:
            - name: NODE
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
            # The worker hides every variable that starts with NATS_ from what it runs.
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef: { name: tunerd-nats, key: password }
            - { name: NATS_URL, value: "tls://tuner:$(NATS_PASSWORD)@tunerd-nats" }
            - { name: NATS_CA, value: /tls/tls.crt }
            - { name: TUNERD_LOCK_DIR, value: /scratch }
          resources:
            limits: { cpu: "8", memory: 16Gi, nvidia.com/gpu: 1 }
          securityContext:
            runAsUser: 1000
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: scratch, mountPath: /scratch }
            - { name: tls, mountPath: /tls }
      volumes:
        - name: scratch
          emptyDir: {}
        - name: tls
          secret:
            secretName: tunerd-tls
            items: [{ key: tls.crt, path: tls.crt }]
