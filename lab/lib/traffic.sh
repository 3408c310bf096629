# Counts failed requests with curl, so that the count does not rest on replank's own probes.

# result TEXT: a line for the table that ends the run.
result() { printf '%-9s %s\n' "$SCENARIO" "$*" | tee -a "$LOGS/results" >&2; }

# request ADDRESS:PORT: one connection, no retry. Prints the time, the address and the pod that answered, or "failed".
request() { echo "$EPOCHREALTIME $1 $(curl -sf --max-time 5 "http://$1/" || echo failed)"; }

# start_traffic NAME ADDRESS:PORT...: three requests a second to each, for an hour at most.
start_traffic() {
    TRAFFIC=$LOGS/$SCENARIO-$1.requests
    shift
    for target in "$@"; do await 300 "an answer from $target" curl -sf --max-time 5 "http://$target/"; done
    touch "$RUN/traffic"
    (
        for _ in $(seq 10800); do
            [ -e "$RUN/traffic" ] || break
            for target in "$@"; do request "$target" >>"$TRAFFIC" & done
            sleep 0.333
        done
        wait
    ) &
    TRAFFIC_JOB=$!
}

stop_traffic() { rm -f "$RUN/traffic"; }

# count_traffic WHAT: stops the traffic, reports it, and sets $FAILED.
count_traffic() {
    stop_traffic
    wait "$TRAFFIC_JOB"
    FAILED=$(grep -c ' failed$' "$TRAFFIC" || :)
    result "$1: $FAILED of $(wc -l <"$TRAFFIC") requests failed"
}

# expect_no_failure WHAT
expect_no_failure() {
    count_traffic "$1"
    ((FAILED == 0)) || fail "requests failed; see $TRAFFIC"
}
