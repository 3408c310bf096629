# The objects of the benchmark's dump, with the fields that kubectl prints for real ones. BigCluster fills in each $WORD.
node:
  apiVersion: v1
  kind: Node
  metadata:
    annotations: {node.alpha.kubernetes.io/ttl: "0", volumes.kubernetes.io/controller-managed-attach-detach: "true"}
    creationTimestamp: "2026-01-01T08:00:00Z"
    labels:
      beta.kubernetes.io/arch: amd64
      eks.amazonaws.com/nodegroup: $POOL
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: $NAME
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.4xlarge
      topology.kubernetes.io/region: north
      topology.kubernetes.io/zone: $ZONE
    name: $NAME
    resourceVersion: $VERSION
    uid: $UID
  spec: {providerID: "example:///$ZONE/$NAME"}
  status:
    addresses: [{address: $NAME, type: Hostname}]
    allocatable: {cpu: 15890m, ephemeral-storage: "95491281146", hugepages-2Mi: "0", memory: 61785612Ki, pods: "110"}
    capacity: {cpu: "16", ephemeral-storage: 104779756Ki, hugepages-2Mi: "0", memory: 64785612Ki, pods: "110"}
    conditions:
    - {lastHeartbeatTime: "2026-01-01T11:59:00Z", message: enough memory, status: "False", type: MemoryPressure}
    - {lastHeartbeatTime: "2026-01-01T11:59:00Z", message: enough disk, status: "False", type: DiskPressure}
    - {lastHeartbeatTime: "2026-01-01T11:59:00Z", message: enough process ids, status: "False", type: PIDPressure}
    - {lastTransitionTime: "2026-01-01T08:01:00Z", reason: KubeletReady, status: "True", type: Ready}
    nodeInfo: {architecture: amd64, bootID: $UID, kernelVersion: 6.12.0, kubeletVersion: v1.33.4, operatingSystem: linux}
podSpec:
  containers:
  - args: [--listen=:8080, --log-format=json]
    env:
    - {name: SERVICE_NAME, value: $APP}
    - {name: LOG_LEVEL, value: info}
    - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
    - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {key: password, name: $APP}}}
    image: images.example/$APP:1.4.2
    imagePullPolicy: IfNotPresent
    name: main
    ports: [{containerPort: 8080, name: http, protocol: TCP}]
    readinessProbe:
      {failureThreshold: 3, httpGet: {path: /ready, port: http, scheme: HTTP}, periodSeconds: 10, timeoutSeconds: 1}
    resources: {limits: {memory: $MEMORY}, requests: {cpu: $CPU, memory: $MEMORY}}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts: [{mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access, readOnly: true}]
  dnsPolicy: ClusterFirst
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
  - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  volumes:
  - name: kube-api-access
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap: {items: [{key: ca.crt, path: ca.crt}], name: kube-root-ca.crt}
podStatus:
  conditions:
  - {lastProbeTime: null, lastTransitionTime: "2026-01-01T09:00:02Z", status: "True", type: PodReadyToStartContainers}
  - {lastProbeTime: null, lastTransitionTime: "2026-01-01T09:00:00Z", status: "True", type: Initialized}
  - {lastProbeTime: null, lastTransitionTime: "2026-01-01T09:00:$SECONDSZ", status: "True", type: Ready}
  - {lastProbeTime: null, lastTransitionTime: "2026-01-01T09:00:$SECONDSZ", status: "True", type: ContainersReady}
  - {lastProbeTime: null, lastTransitionTime: "2026-01-01T09:00:00Z", status: "True", type: PodScheduled}
  containerStatuses:
  - containerID: containerd://$UID
    image: images.example/$APP:1.4.2
    lastState: {}
    name: main
    ready: true
    restartCount: 0
    started: true
    state: {running: {startedAt: "2026-01-01T09:00:02Z"}}
  phase: Running
  qosClass: Burstable
  startTime: "2026-01-01T09:00:00Z"
onePerHost:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
    - {labelSelector: {matchLabels: {app: $APP}}, topologyKey: kubernetes.io/hostname}
zoneSpread:
- labelSelector: {matchLabels: {app: $APP}}
  matchLabelKeys: [pod-template-hash]
  maxSkew: 1
  topologyKey: topology.kubernetes.io/zone
  whenUnsatisfiable: DoNotSchedule
taints: [{effect: NoSchedule, key: dedicated, value: batch}]
budget: {maxUnavailable: 25%, selector: {matchLabels: {app: $APP}}}
service: {ports: [{name: http, port: 80, protocol: TCP, targetPort: http}], selector: {app: $APP}, type: ClusterIP}
claim: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}, volumeName: pv-$NAME}
volume:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 50Gi}
  csi: {driver: disks.example, volumeHandle: $UID}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [$ZONE]}]}]
