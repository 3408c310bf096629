# Run as root on a kubeadm control plane node. Writes a tar of snapshot.db and the control plane's folder to stdout.
# Arguments: the node's name, the folder, what to leave out of it, etcdctl, and etcdctl's flags.
set -eu
node=$1 folder=$2 left_out=$3 etcdctl=$4
shift 4
fail() { echo "$1" >&2; exit 1; }
umask 077

manifest=$folder/manifests/etcd.yaml
[ -r "$manifest" ] || fail "cannot read $manifest; an external etcd needs a backup of its own"
data=$(sed -n 's/^ *- --data-dir=//p' "$manifest")
[ -f "$data/member/snap/db" ] || fail "the --data-dir in $manifest holds no etcd database"

# The data folder is the one place for data that etcd's container shares with its host. etcd must not find it full.
need=$(( $(wc -c <"$data/member/snap/db") / 1024 * 2 + 131072 ))
free=$(df -Pk "$data" | awk 'NR == 2 { print $4 }')
[ "$free" -ge "$need" ] || fail "$data has $free KiB free, and a snapshot needs $need KiB to be safe"
work=
trap 'rm -rf -- "$work"' EXIT
trap 'exit 1' HUP INT TERM PIPE
work=$(mktemp -d "$data/replank-backup.XXXXXX")

if command -v "$etcdctl" >/dev/null; then
  unset ETCDCTL_ENDPOINTS ETCDCTL_CACERT ETCDCTL_CERT ETCDCTL_KEY ETCDCTL_COMMAND_TIMEOUT
  export ETCDCTL_API=3
  set -- "$etcdctl" "$@"
else
  set -- kubectl --kubeconfig "$folder/admin.conf" --namespace kube-system exec "etcd-$node" -- etcdctl "$@"
fi
"$@" endpoint health >&2 </dev/null
"$@" --command-timeout=20m snapshot save "$work/snapshot.db" >&2 </dev/null
tar -cf - --dereference --hard-dereference --anchored --exclude="./$left_out" -C "$work" snapshot.db -C "$folder" .
