package dev.replank.provider.kubeadm;

import dev.replank.cluster.Version;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.support.ProcessRun;
import dev.replank.provider.support.Ssh;
import dev.replank.text.Durations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Runs scripts on a node so that they survive a lost connection. */
record NodeShell(Ssh ssh, KubeadmArgs args) {
    static final String REBOOT = "systemctl reboot";

    /** The exit code of a script that should be run again shortly. */
    private static final int NOT_YET = 75;

    private static final Duration PAUSE = Duration.ofSeconds(1);
    private static final Duration SHORT_TIMEOUT = Duration.ofSeconds(30);

    /** REPLANK_ROOT is unset on a real node. It lets a test give the script a disk of its own. */
    private static final String FIND_TOOLS = """
            root=${REPLANK_ROOT:-}
            state=$root/var/lib/replank
            if command -v apt-get >/dev/null; then packages=apt
            elif command -v dnf >/dev/null; then packages=dnf
            else echo 'it has neither apt-get nor dnf' >&2; exit 1
            fi
            for tool in kubeadm systemctl flock; do
              command -v $tool >/dev/null || { echo "root has no $tool on its PATH" >&2; exit 1; }
            done
            """;

    private static final String FIND_PATCHES = """
            [ -z "$2" ] || [ -d "$root$2" ] || { echo "it has no folder $2, which --patches names" >&2; exit 1; }
            """;

    private static final String LOCK = """
            mkdir -p "$state" && exec 9>"$state/lock" || exit 1
            flock -n 9 || { echo "an earlier visit is still at work; see $state/log" >&2; exit 75; }
            """;

    /**
     * If the connection drops, the commands run to their end under the lock: they print to a file, so no SIGPIPE stops
     * them halfway. They do not inherit the lock, or a daemon that they start would keep it.
     */
    private static final String LOGGED = """
            minor=$1 version=$2 plan_flags=$3 apply_flags=$4 node_flags=$5
            export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
            trap '' HUP
            (umask 077; : >>"$state/log") || exit 1
            (
            set -ex
            SCRIPT
            ) >>"$state/log" 2>&1 9>&-
            [ $? = 0 ] || { tail -n 5 "$state/log" >&2; exit 1; }
            """;

    /** Notes the boot in which a request was first seen, so that a repeated request reboots nothing. */
    private static final String HAS_REBOOTED = """
            boot=$(cat "$root/proc/sys/kernel/random/boot_id") || exit 1
            [ -f "$state/reboot" ] && read -r request was <"$state/reboot"
            [ "$request" = "$1" ] || { was=$boot; echo "$1 $boot" >"$state/reboot" || exit 1; }
            [ "$was" != "$boot" ] || { echo 'it has not rebooted' >&2; exit 75; }
            """;

    /**
     * Prints yes or no. needs-restarting exits with 1 for a reboot and for its own errors alike, so its words must agree.
     */
    private static final String NEEDS_REBOOT = """
        if [ -e "$root/var/run/reboot-required" ]; then echo yes; exit; fi
        if [ $packages = apt ]; then echo no; exit; fi
        if command -v needs-restarting >/dev/null; then ask=needs-restarting; else ask='dnf needs-restarting'; fi
        said=$(LC_ALL=C $ask -r 2>&1)
        case $?:$said in
          0:*) echo no ;;
          1:*'Reboot is required'*) echo yes ;;
          *) printf '%s\\n' "$said" "$ask -r gave no answer; see that dnf-utils is installed" >&2; exit 1 ;;
        esac
        """;

    /** Throws {@link ProviderError} unless the node answers. It changes nothing. */
    boolean needsReboot(String node) throws InterruptedException {
        return ssh.run(node, FIND_TOOLS + NEEDS_REBOOT, List.of(), SHORT_TIMEOUT.multipliedBy(2))
                .yesOrNo("ssh to " + node);
    }

    /** Whether the node can be reached as root, and has the tools. It changes nothing. */
    ProcessRun checkTools(String node) throws InterruptedException {
        return ssh.run(node, FIND_TOOLS, List.of(), SHORT_TIMEOUT);
    }

    /** The same check, which also writes to a file what {@link HandEdits} compares. */
    ProcessRun readSettings(String node, Path file) throws InterruptedException {
        String script = FIND_TOOLS + FIND_PATCHES + HandEdits.SCRIPT;
        return ssh.run(node, script, List.of(args.forDiff(), args.patches()), SHORT_TIMEOUT.multipliedBy(2), file);
    }

    ProcessRun tryRepository(String node, Version to) throws InterruptedException {
        return ssh.run(
                node,
                FIND_TOOLS + RepositoryCheck.SCRIPT,
                RepositoryCheck.arguments(to),
                SHORT_TIMEOUT.multipliedBy(4));
    }

    ProcessRun run(String node, NodeScript nodeScript, Version version, CallDeadline deadline)
            throws InterruptedException {
        String script = FIND_TOOLS + LOCK + LOGGED.replace("SCRIPT", nodeScript.script());
        List<String> values = List.of(
                version.majorMinor(), NodeScript.patchOf(version), args.forPlan(), args.forApply(), args.forNode());
        while (true) {
            ProcessRun run = ssh.run(node, script, values, left(deadline));
            if (run.exitCode() != NOT_YET || !pause(deadline)) {
                return run;
            }
        }
    }

    /** Returns once the machine is back, as until then its Node may look upgraded and Ready. */
    ProcessRun reboot(String node, String request, CallDeadline deadline) throws InterruptedException {
        ProcessRun run = hasRebooted(node, request, deadline);
        if (run.exitCode() != NOT_YET) {
            return run;
        }
        run = ssh.run(node, FIND_TOOLS + LOCK + REBOOT, List.of(), Durations.shorter(SHORT_TIMEOUT, left(deadline)));
        // The reboot may cut the connection, or leave it hanging.
        if (run.exitCode() > 0 && run.exitCode() != Ssh.NO_CONNECTION) {
            return run;
        }
        do {
            run = hasRebooted(node, request, deadline);
        } while (run.exitCode() != 0 && pause(deadline));
        return run;
    }

    private ProcessRun hasRebooted(String node, String request, CallDeadline deadline) throws InterruptedException {
        String script = FIND_TOOLS + "mkdir -p \"$state\"\n" + HAS_REBOOTED;
        return ssh.run(node, script, List.of(request), Durations.shorter(SHORT_TIMEOUT, left(deadline)));
    }

    private static Duration left(CallDeadline deadline) {
        return Durations.longer(PAUSE, deadline.left());
    }

    /** False if there is no time for another try. */
    private static boolean pause(CallDeadline deadline) throws InterruptedException {
        if (deadline.left().compareTo(PAUSE) <= 0) {
            return false;
        }
        Thread.sleep(PAUSE.toMillis());
        return true;
    }
}
