# shellcheck disable=SC2034
# What every script of the lab shares. The addresses exist only inside the lab's network namespace.
LAB=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CHECKOUT=$(dirname "$LAB")
CACHE=${REPLANK_LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/replank/lab}
OLD=1.33.4
NEW=1.34.3
ETCD=3.5.16
# Guest N is 192.0.2.N, and its pods are in 198.18.N.0/24.
HOST=192.0.2.1
SERVICES=198.19.0.0/24

say() { echo "$(date +%T) $*" >&2; }
fail() { say "FAILED: $*"; exit 1; }

# program VERSION NAME: the path of one of Kubernetes' programs.
program() { echo "$CACHE/programs/$1/bin/$2"; }

# await SECONDS WHAT COMMAND...: repeats the command until it passes.
await() {
    local limit=$1 what=$2 start=$SECONDS
    shift 2
    say "waiting for $what"
    until "$@" >/dev/null 2>&1; do
        ((SECONDS - start < limit)) || fail "waited ${limit}s for $what"
        sleep 3
    done
}
