# An emulated API server can need more than the usual five minutes to come back.
apiVersion: kubeadm.k8s.io/v1beta4
kind: UpgradeConfiguration
apply: {patches: {directory: /etc/kubernetes/patches}}
timeouts: {upgradeManifests: 20m, kubernetesAPICall: 10m, etcdAPICall: 5m}
