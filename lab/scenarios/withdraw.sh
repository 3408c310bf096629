# A pod with no preStop hook, which exits at once on SIGTERM. The requests go through both workers, since the old pod's
# own node is busy with the eviction, and so its kube-proxy lags most.
start_cluster
kubectl delete deployment,poddisruptionbudget --all --cascade=foreground >/dev/null
deploy abrupt 30003 0
await 600 "the pod" settled abrupt

move_four_times() {
    local node
    for _ in 1 2 3 4; do
        node=$(node_of abrupt)
        replank drain "$node" --ignore-daemonsets --timeout=600s "$@"
        kubectl uncordon "$node"
    done
}

# This is a race, so its count is reported and not judged.
start_traffic without 192.0.2.1{1,2}:30003
move_four_times
count_traffic "four moves without --withdraw"

start_traffic with 192.0.2.1{1,2}:30003
move_four_times --withdraw 12s
expect_no_failure "four moves with --withdraw 12s"
kubectl delete deployment,service abrupt >/dev/null
