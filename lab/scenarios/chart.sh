# The chart with the real image: the guard behind its Service, and then the operator under its own account.
start_shop
say "loading replank's image into the guest edge"
# Over HTTP, as an emulated sshd takes minutes to decrypt so much.
spawn image "$CACHE/root/bin/busybox" httpd -f -p "$HOST:8080" -h "$CHECKOUT/target"
on 10 "busybox wget -qO- http://$HOST:8080/replank-image.tar | ctr -n k8s.io images import -"

# A hook in the pod cannot reach the machines, so it asks this listener.
spawn reboots "$CACHE/root/bin/busybox" nc -ll -p 8081 -e "$LAB/hooks/reboot-on-request"
helm install replank "$CHECKOUT/charts/replank" --namespace replank --create-namespace --values "$LAB/manifests/values.yaml"
# An emulated JVM would be killed by its probes before it has started.
kubectl -n replank patch deployment replank --patch '{"spec": {"template": {"spec": {"containers": [{"name": "replank",
    "startupProbe": {"failureThreshold": 900, "timeoutSeconds": 30}, "livenessProbe": {"timeoutSeconds": 60},
    "readinessProbe": {"timeoutSeconds": 60}}]}}}}'
kubectl -n replank scale deployment replank --replicas 1
start=$SECONDS
await 1800 "replank's pod" is '{.status.readyReplicas}' 1 -n replank deployment/replank
result "the pod was ready after $((SECONDS - start))s"

# The guard answers replank's own dry run with a warning. An emulated JVM's first answers come too late.
guard_answers() {
    local pod
    pod=$(kubectl get pod -l app=cart -o 'jsonpath={.items[0].metadata.name}')
    kubectl create --raw "/api/v1/namespaces/default/pods/$pod/eviction?dryRun=All" -f - 2>&1 <<END | grep "guard is reached"
{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "$pod", "annotations": {"replank.dev/by": "replank"}}}
END
}
pod_log() { on 10 'cut -d " " -f 4- /var/log/pods/replank_*/replank/*.log' >"$LOGS/replank-pod.log"; }
await 900 "the guard's answer to a dry run" guard_answers

node=$(node_of cart)
start_traffic guard "${SHOP[@]}"
start=$SECONDS
kubectl drain "$node" --ignore-daemonsets --timeout=900s
took=$((SECONDS - start))
pod_log
expect_no_failure "kubectl drain under the guard, ${took}s"
kubectl uncordon "$node"

protect_cart
node=$(node_of cart)
boot_id=$(kubectl get node "$node" -o 'jsonpath={.status.nodeInfo.bootID}')
start_traffic operator "${SHOP[@]}"
start=$SECONDS
kubectl apply -f - <<END
apiVersion: replank.dev/v1alpha1
kind: Upgrade
metadata: {name: reboot}
spec: {replaceAll: true, strategy: in-place, selector: kubernetes.io/hostname=$node, poolLabel: example.com/pool}
END
ended() { kubectl get upgrade reboot -o wide | grep -E 'Complete|Halted|Findings|Invalid'; }
await 2400 "the operator to reboot $node" ended
pod_log
expect '{.status.conditions[?(@.type=="Complete")].status}' True upgrade/reboot
expect_no_failure "the operator rebooted a node, $((SECONDS - start))s"
! is '{.status.nodeInfo.bootID}' "$boot_id" node "$node" || fail "$node has not rebooted"
! grep -i forbidden "$LOGS/replank-pod.log" || fail "the chart's account lacks a right"

helm uninstall replank --namespace replank
expect '{.items[*].metadata.name}' '' validatingwebhookconfiguration
