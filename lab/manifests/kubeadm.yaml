# Whatever is unusual here spares an emulated machine.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
patches: {directory: /etc/kubernetes/patches}
nodeRegistration: {ignorePreflightErrors: [SystemVerification]}
timeouts: {controlPlaneComponentHealthCheck: 20m, kubeletHealthCheck: 10m, kubernetesAPICall: 5m}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: vVERSION
encryptionAlgorithm: ECDSA-P256
networking: {podSubnet: 198.18.0.0/16, serviceSubnet: 198.19.0.0/24}
dns: {disabled: true}
etcd:
  local:
    imageTag: ETCD-0
    extraEnvs: &lean [{name: GOGC, value: "300"}, {name: GODEBUG, value: "asyncpreemptoff=1,tlsmlkem=0"}]
    extraArgs:
      - {name: heartbeat-interval, value: "1000"}
      - {name: election-timeout, value: "5000"}
      - {name: log-level, value: error}
apiServer:
  extraEnvs: *lean
  extraArgs:
    - {name: watch-cache, value: "false"}
    - {name: enable-priority-and-fairness, value: "false"}
    - {name: etcd-healthcheck-timeout, value: 30s}
    - {name: etcd-readycheck-timeout, value: 30s}
# A starved controller would lose its lease and restart.
controllerManager:
  extraEnvs: *lean
  extraArgs:
    - {name: leader-elect, value: "false"}
    # With no lease to lose, it outlives an outage of the API server, and would then call the worker NotReady.
    - {name: node-monitor-grace-period, value: 10m}
    - {name: controllers, value: "*,bootstrapsigner,-resourcequota,-horizontalpodautoscaling,-cronjob"}
scheduler: {extraEnvs: *lean, extraArgs: [{name: leader-elect, value: "false"}]}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
