# A surge upgrade through hooks that restart the control plane, boot new guests and destroy the old ones.
start_shop
protect_cart

start_traffic upgrade "${SHOP[@]}"
start=$SECONDS
replank upgrade --to "$NEW" --hooks "$LAB/hooks" --pool-label example.com/pool --pool workers --yes --report "$LOGS/surge.html"
expect_no_failure "two workers replaced, $OLD to $NEW, $((SECONDS - start))s"
expect '{.items[*].status.nodeInfo.kubeletVersion}' "v$NEW v$NEW" node -l example.com/pool=workers
