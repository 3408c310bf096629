#!/bin/sh
# Hands this call to the sandbox as a file, and waits for the file that answers it.
calls=$(dirname "$0")/../calls
call=$(mktemp "$calls/XXXXXXXX") || exit 1
printf '%s\000' "$(basename "$0")" "$REPLANK_REQUEST_ID" "$REPLANK_NODE" "$REPLANK_POOL" \
    "$REPLANK_ZONE" "$REPLANK_VERSION" "$REPLANK_IMAGE" >"$call"
mv "$call" "$call.call"

until [ -e "$call.done" ] || [ -e "$call.failed" ]; do
    if [ ! -d "$calls" ]; then
        echo "The sandbox has stopped." >&2
        exit 1
    fi
    sleep 0.03 2>/dev/null || sleep 1
done

if [ -e "$call.failed" ]; then
    cat "$call.failed" >&2
    rm -f "$call.failed"
    exit 1
fi
cat "$call.done"
rm -f "$call.done"
