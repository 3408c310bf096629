# kubectl drain beside replank drain: each empties the node that runs the shop.
start_shop

drain_with() {
    local node start
    node=$(node_of cart)
    start_traffic "$1" "${SHOP[@]}"
    start=$SECONDS
    "$1" drain "$node" --ignore-daemonsets --timeout=600s
    took=$((SECONDS - start))
    await 600 "the shop's pods" settled catalog cart
    expect '{.items[*].metadata.name}' '' pod --field-selector "spec.nodeName=$node"
    kubectl uncordon "$node"
}

drain_with kubectl
count_traffic "kubectl drain, ${took}s"
((FAILED > 0)) || fail "kubectl drain lost no request, so this traffic cannot show an outage"

drain_with replank
expect_no_failure "replank drain, ${took}s"
