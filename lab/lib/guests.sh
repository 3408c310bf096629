# The machines: QEMU guests on a bridge that has no uplink. $RUN holds their disks, and $LOGS their consoles.

# spawn NAME COMMAND...: runs it in the background until `stop NAME`, or until the process namespace ends.
spawn() {
    local name=$1
    shift
    setsid "$@" >>"$LOGS/$name.log" 2>&1 </dev/null &
    echo $! >"$RUN/$name.pid"
    disown
}

stop() {
    [ -e "$RUN/$1.pid" ] || return 0
    local pid
    pid=$(<"$RUN/$1.pid")
    kill -KILL "$pid" 2>/dev/null || :
    while [ -e "/proc/$pid/ns/net" ]; do sleep 0.1; done
    rm "$RUN/$1.pid"
}

start_network() {
    [ "$(ip -o link | grep -vc 'state DOWN')" = 0 ] || fail "this is not a fresh network namespace"
    ip link set lo up
    ip link add br0 up type bridge
    ip address add "$HOST/24" dev br0
}

# qemu_command MEGABYTES KERNEL_ARGS: sets $qemu to the command of a machine that has no disk and no network yet.
qemu_command() {
    # Under emulation every switch of process empties the TLB, and each Go program has a thread that naps for 20
    # microseconds. So highres=off matters most.
    local kernel="console=ttyS0 quiet rw net.ifnames=0 highres=off preempt=none tsc=reliable no_timer_check
        mitigations=off norandmaps nokaslr init_on_alloc=0 apparmor=0 selinux=0 audit=0
        systemd.setenv=GOGC=400 systemd.setenv=GODEBUG=asyncpreemptoff=1,tlsmlkem=0 $2"
    local machine=(-accel "tcg,tb-size=512" -cpu qemu64)
    # A guest counts the host's cycles. If it measured their rate itself on a busy host, its clock could run many times too fast.
    kernel+=" tsc_early_khz=$(awk '/^bogomips/ {printf "%d", $3 * 500; exit}' /proc/cpuinfo)"
    # Some hosts have the device without the processor's support, and an ordinary kernel does not boot on that.
    if [ -w /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo; then machine=(-accel kvm -cpu host); fi
    qemu=(qemu-system-x86_64 "${machine[@]}" -machine q35 -m "$1" -nodefaults -display none -serial stdio
        -device virtio-rng-pci -kernel "$CACHE/kernel/vmlinuz" -initrd "$CACHE/kernel/initrd" -append "${kernel//$'\n'/}")
}

# [CPUS=N] boot NAME N MEGABYTES [KERNEL_ARG...]
boot() {
    local name=$1 n=$2 qemu
    qemu_command "$3" "lab_name=$name lab_n=$n ${*:4}"
    qemu-img create -q -f qcow2 -F raw -b "$CACHE/disk/base.img" "$RUN/$name.qcow2"
    ip tuntap add "tap$n" mode tap
    ip link set "tap$n" master br0 up
    ip route add "198.18.$n.0/24" via "192.0.2.$n"
    spawn "$name" "${qemu[@]}" -smp "${CPUS:-1}" -drive "file=$RUN/$name.qcow2,if=virtio,cache=unsafe" \
        -netdev "tap,id=lan,ifname=tap$n,script=no,downscript=no" \
        -device "virtio-net-pci,netdev=lan,romfile=,mac=52:54:00:00:00:$n"
}

destroy() {
    stop "$1"
    rm -f "$RUN/$1.qcow2"
}

# on N COMMAND...: runs it as root on guest N.
on() { ssh -F "$CACHE/keys/ssh_config" "root@192.0.2.$1" "${@:2}"; }
