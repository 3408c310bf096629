# The cluster that most scenarios share. Its control plane runs natively, as a hosted one is out of sight. The guest
# "edge" takes the requests as a load balancer would, and the pool "workers" runs the applications.

start_cluster() {
    [ ! -e "$RUN/etcd.pid" ] || return 0
    boot edge 10 2048 "lab_version=$OLD" lab_pool=edge
    for n in 11 12; do boot "node-$n" $n 1024 "lab_version=$OLD" lab_pool=workers; done
    {
        echo token-admin,admin,admin,system:masters
        for node in edge node-{11..40}; do echo "token-$node,system:node:$node,$node,system:nodes"; done
    } >"$RUN/tokens"
    {
        kubectl config set-cluster lab "--server=https://$HOST:6443" "--certificate-authority=$CACHE/keys/ca.crt"
        kubectl config set-credentials admin --token=token-admin
        kubectl config set-context lab --cluster=lab --user=admin
        kubectl config use-context lab
    } >/dev/null
    spawn etcd "$CACHE/programs/etcd/usr/bin/etcd" "--data-dir=$RUN/etcd" --unsafe-no-fsync
    start_control_plane "$OLD"
    # The API server reaches a webhook's Service through a real kube-proxy.
    ip route add "$SERVICES" via 192.0.2.10
    sed "s/VERSION/$OLD/" "$LAB/manifests/kube-proxy.yaml" | kubectl apply -f - >/dev/null
    await 900 "three guests to register" kubectl get node edge node-11 node-12
    kubectl taint node edge edge=true:NoSchedule >/dev/null
    await 600 "kube-proxy on each" is '{.status.numberReady}' 3 -n kube-system daemonset/kube-proxy
}

# start_control_plane VERSION: starts it, or starts it again at this version.
start_control_plane() {
    local keys=$CACHE/keys client=("--kubeconfig=$KUBECONFIG" --leader-elect=false --secure-port=0)
    for name in scheduler controller-manager apiserver; do stop $name; done
    spawn apiserver "$(program "$1" kube-apiserver)" --etcd-servers=http://127.0.0.1:2379 "--advertise-address=$HOST" \
        "--tls-cert-file=$keys/ca.crt" "--tls-private-key-file=$keys/ca.key" "--token-auth-file=$RUN/tokens" \
        --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction --allow-privileged \
        --service-account-{key,signing-key}-file="$keys/service-accounts.key" --service-account-issuer=lab \
        "--service-cluster-ip-range=$SERVICES"
    await 180 "the API server at $1" kubectl get --raw /readyz
    spawn controller-manager "$(program "$1" kube-controller-manager)" "${client[@]}" \
        "--root-ca-file=$keys/ca.crt" "--service-account-private-key-file=$keys/service-accounts.key"
    spawn scheduler "$(program "$1" kube-scheduler)" "${client[@]}"
}

# is JSONPATH VALUE ARG_FOR_KUBECTL_GET...
is() { [ "$(kubectl get "${@:3}" -o "jsonpath=$1")" = "$2" ]; }

# expect JSONPATH VALUE ARG_FOR_KUBECTL_GET...
expect() { is "$@" || fail "$1 of ${*:3} is not \"$2\""; }

node_of() { kubectl get pod -l "app=$1" -o 'jsonpath={.items[0].spec.nodeName}'; }

# deploy NAME NODE_PORT PRESTOP_SECONDS [WARM_UP_SECONDS]: a Deployment of one replica, and its Service.
deploy() {
    local lifecycle="{preStop: {sleep: {seconds: $3}}}"
    (($3 > 0)) || lifecycle={}
    sed "s/NAME/$1/; s/NODE_PORT/$2/; s/LIFECYCLE/$lifecycle/; s/WARM_UP/${4:-0}/" "$LAB/manifests/web.yaml" | kubectl apply -f - >/dev/null
}

# settled NAME...: each application has one pod, which is ready.
settled() {
    for name in "$@"; do is '{.items[*].status.containerStatuses[*].ready}' true pod -l "app=$name" || return 1; done
}

# The shop is two single replicas on one node, which serve on for 10 s after their eviction. A replacement is ready
# only after 15 s, so evicting first is an outage however fast the host is. Only cart may get a budget.
# shellcheck disable=SC2034
SHOP=(192.0.2.10:30001 192.0.2.10:30002)
start_shop() {
    start_cluster
    kubectl delete poddisruptionbudget --all >/dev/null
    local first second
    read -r first second <<<"$(kubectl get node -l example.com/pool=workers -o 'jsonpath={.items[*].metadata.name}')"
    kubectl cordon "$second" >/dev/null
    kubectl uncordon "$first" >/dev/null
    kubectl delete pod --field-selector "spec.nodeName=$second" --grace-period=1 >/dev/null
    deploy catalog 30001 10 15
    deploy cart 30002 10 15
    await 600 "the shop's pods" settled catalog cart
    kubectl uncordon "$second" >/dev/null
}

protect_cart() { kubectl create poddisruptionbudget cart --selector app=cart --min-available 1 >/dev/null; }

# The launcher of the checkout would rebuild replank after an edit, and Maven reaches nothing from here.
replank() { REPLANK_LIBEXEC=$CHECKOUT/target "$CHECKOUT/src/dist/bin/replank" "$@"; }
