# A kubeadm cluster of two guests goes to the new version over SSH, with apt and a backup. A hand edit stops the first try.
spawn repository "$CACHE/root/bin/busybox" httpd -f -p "$HOST:8080" -h "$CACHE/repository"
CPUS=2 boot cp 30 3072
await 600 "the guest cp" on 30 test -S /run/containerd/containerd.sock

# An emulated control plane would be killed by its own probes. And the API server exits unless it is ready a minute after
# it listens, so it comes before the kubelet.
# shellcheck disable=SC2016
on 30 'systemctl set-property system.slice CPUWeight=20; mkdir -p /etc/kubernetes/patches
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    echo "{spec: {containers: [{name: $name, livenessProbe: null, startupProbe: null, readinessProbe: null}]}}" >/etc/kubernetes/patches/$name.yaml
done'
say "kubeadm init"
sed "s/VERSION/$OLD/; s/ETCD/$ETCD/" "$LAB/manifests/kubeadm.yaml" | on 30 'cat >kubeadm.yaml; kubeadm init --skip-token-print --config kubeadm.yaml' >"$LOGS/kubeadm-init.log" 2>&1 &
init=$!
boot worker 31 1536
wait $init
on 30 cat /etc/kubernetes/admin.conf >"$KUBECONFIG"
await 600 "the guest worker" on 31 test -S /run/containerd/containerd.sock
say "kubeadm join"
on 31 "$(on 30 kubeadm token create --print-join-command) --ignore-preflight-errors=SystemVerification" >"$LOGS/kubeadm-join.log" 2>&1
kubectl apply -f "$LAB/manifests/coredns-stub.yaml" >/dev/null
deploy cart 30002 10
protect_cart
await 900 "cart's pod" settled cart
# The worker's pod needs somewhere to go.
kubectl taint node cp node-role.kubernetes.io/control-plane- >/dev/null

upgrade=(replank upgrade --to "${NEW%.*}" --platform kubeadm --yes --backup-dir "$RUN/backups" --report "$LOGS/kubeadm.html"
    --ssh-config "$CACHE/keys/ssh_config" --ssh-user admin --ssh-address internal-ip --node-timeout 30m
    "--kubeadm-arg=--ignore-preflight-errors=CreateJob,SystemVerification")

edit=--kube-api-qps=33
on 30 "sed -i '/- kube-scheduler\$/a\\    - $edit' /etc/kubernetes/manifests/kube-scheduler.yaml"
await 600 "the scheduler with $edit" sh -c "kubectl -n kube-system get pod kube-scheduler-cp -o json | grep -e '$edit'"
await 600 "the control plane's pods" kubectl -n kube-system wait pod --all --for=condition=Ready
code=0
"${upgrade[@]}" 2>&1 | tee "$RUN/refusal" || code=$?
((code == 3)) || fail "the upgrade of a hand-edited node ended with $code, not 3"
grep -q -e "${edit%=*}" "$RUN/refusal" || fail "the refusal does not name ${edit%=*}"
[ "$(on 30 kubeadm version -o short)" = "v$OLD" ] || fail "the refused upgrade changed the node"
result "a flag added to the scheduler's manifest: refused with exit code 3"

# As the refusal advises, the edit goes into a patch. A file names the patches, since no flag gives kubeadm more time.
echo "[{op: add, path: /spec/containers/0/command/-, value: $edit}]" | on 30 'cat >/etc/kubernetes/patches/kube-scheduler1+json.yaml'
for n in 30 31; do on $n 'cat >/etc/kubernetes/upgrade.yaml' <"$LAB/manifests/kubeadm-upgrade.yaml"; done
start_traffic upgrade 192.0.2.31:30002
start=$SECONDS
"${upgrade[@]}" --kubeadm-arg=--config=/etc/kubernetes/upgrade.yaml --accept hand-edits:cp --accept only-control-plane:cp
expect_no_failure "$OLD to $NEW, $((SECONDS - start))s"
kubectl get pods -A -o wide
expect '{.items[*].status.nodeInfo.kubeletVersion}' "v$NEW v$NEW" node
kubectl get --raw /version | grep -q "\"v$NEW" || fail "the API server is not at $NEW"
on 30 grep -q -e "$edit" /etc/kubernetes/manifests/kube-scheduler.yaml || fail "the upgrade dropped $edit"
replank backup --verify "$RUN"/backups/*
result "the flag was kept, and the backup verifies"
