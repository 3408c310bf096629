package dev.replank.provider.kubeadm;

import dev.replank.text.BadInput;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The user's flags for {@code kubeadm upgrade}. Each subcommand gets those that it knows, as it would fail on any other. */
public record KubeadmArgs(List<String> flags) {
    /** With no space or wildcard, a flag stays one word where a shell expands it. */
    private static final Pattern FORM = Pattern.compile("--[a-z][-a-z]*(=[-\\w./:@%+=,]*)?");

    private static final Set<String> FOR_DIFF = Set.of("--kubeconfig");
    private static final Set<String> FOR_PLAN = Set.of("--kubeconfig", "--config", "--ignore-preflight-errors");
    private static final Set<String> ONLY_FOR_APPLY = Set.of(
            "--force",
            "--yes",
            "--print-config",
            "--allow-experimental-upgrades",
            "--allow-release-candidate-upgrades");
    private static final Set<String> FOR_EVERY_NODE =
            Set.of("--patches", "--config", "--skip-phases", "--etcd-upgrade", "--certificate-renewal");
    /** With --config, kubeadm wants these settings in that file, and says so only once apt has changed the node. */
    private static final Pattern NOT_WITH_CONFIG =
            Pattern.compile("--(patches|etcd-upgrade|certificate-renewal|force|print-config|allow-.*)");

    private static final Set<String> UPGRADE_NOTHING = Set.of("--dry-run", "--help");

    /** Throws {@link BadInput} for a flag that cannot be passed on. */
    public KubeadmArgs {
        flags = List.copyOf(flags);
        for (String flag : flags) {
            if (!FORM.matcher(flag).matches()) {
                throw new BadInput(
                        "--kubeadm-arg \"" + flag
                                + "\" is not one long flag. Join its value to it, with no space, quote or wildcard: --kubeadm-arg=--patches=/etc/kubernetes/patches.");
            }
            if (UPGRADE_NOTHING.contains(nameOf(flag))) {
                throw new BadInput(
                        "--kubeadm-arg " + flag
                                + " would have kubeadm succeed without upgrading. To see what would run, use replank plan --commands.");
            }
            if (NOT_WITH_CONFIG.matcher(nameOf(flag)).matches()
                    && flags.stream().anyMatch(other -> nameOf(other).equals("--config"))) {
                throw new BadInput(
                        "--kubeadm-arg " + flag
                                + " cannot go with --config, as kubeadm refuses the two together. Put that setting into the file's UpgradeConfiguration.");
            }
        }
    }

    /** The names of the flags that decide what kubeadm writes, and so must be given for every node or for none. */
    public List<String> namesForEveryNode() {
        List<String> given = flags.stream().map(KubeadmArgs::nameOf).toList();
        return FOR_EVERY_NODE.stream().filter(given::contains).sorted().toList();
    }

    String forDiff() {
        return join(FOR_DIFF::contains);
    }

    String forPlan() {
        return join(FOR_PLAN::contains);
    }

    String forApply() {
        return String.join(" ", flags);
    }

    String forNode() {
        return join(name -> !ONLY_FOR_APPLY.contains(name));
    }

    /** The folder that {@code --patches} names on each node, or empty. */
    String patches() {
        String prefix = "--patches=";
        String last = flags.stream().filter(flag -> flag.startsWith(prefix)).reduce(prefix, (earlier, later) -> later);
        return last.substring(prefix.length());
    }

    private String join(Predicate<String> byName) {
        return flags.stream().filter(flag -> byName.test(nameOf(flag))).collect(Collectors.joining(" "));
    }

    private static String nameOf(String flag) {
        return flag.split("=", 2)[0];
    }
}
