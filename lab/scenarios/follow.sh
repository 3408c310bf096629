# replank follow around a loop of kubectl drain. cart's own budget would hang that loop, and catalog has no budget.
start_shop
protect_cart

start_traffic follow "${SHOP[@]}"
start=$SECONDS
# shellcheck disable=SC2016
replank follow -l example.com/pool=workers --yes -- sh -ec '
    for node in node-11 node-12; do
        kubectl drain "$node" --ignore-daemonsets --timeout=600s
        kubectl uncordon "$node"
    done'
expect_no_failure "follow around two drains, $((SECONDS - start))s"
expect '{.items[*].metadata.name}' cart poddisruptionbudget
expect '{.items[*].spec.taints}' '' node -l example.com/pool=workers
