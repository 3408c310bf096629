package dev.replank.provider.kubeadm;

import dev.replank.cluster.Ref;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Finds what an upgrade would undo on a node. kubeadm writes the static pod manifests and the kubelet's configuration
 * afresh from the cluster's ConfigMaps, so whatever was set only in those files is lost, an encryption flag too.
 */
final class HandEdits {
    /**
     * Prints the node's side of the comparison, in parts, and changes nothing. With no version, the diff is against the
     * version that the cluster runs, and with so much context it holds both manifests whole. $1 is the diff's flags.
     */
    static final String SCRIPT = """
            part() { printf '\\n#replank %s\\n' "$1"; }
            part kubelet; cat "$root/var/lib/kubelet/config.yaml"
            part instance; cat "$root/var/lib/kubelet/instance-config.yaml" 2>/dev/null
            part etcd; cat "$root/etc/kubernetes/manifests/etcd.yaml" 2>/dev/null
            if [ -e "$root/etc/kubernetes/manifests/kube-apiserver.yaml" ]; then
              part diff; kubeadm upgrade diff --context-lines 100000 $1 || part diff-failed
            fi
            """;

    private static final String KUBELET_FILE = "/var/lib/kubelet/config.yaml";
    private static final String ETCD_FILE = "/etc/kubernetes/manifests/etcd.yaml";
    private static final Pattern PART = Pattern.compile("(?ms)^#replank (\\S+)\n(.*?)(?=^#replank |\\z)");
    private static final Pattern FILE_DIFF =
            Pattern.compile("(?ms)^--- (/\\S+)[^\n]*\n\\+\\+\\+ [^\n]*\n@@[^\n]*\n(.*?)(?=^--- /|\\z)");

    /** Sorted, as kubeadm prints the manifests in any order. */
    private final Set<String> edits = new TreeSet<>();

    private final List<String> gaps = new ArrayList<>();

    private HandEdits() {}

    /**
     * @param output what {@link #SCRIPT} printed
     * @param errors the last that it printed on stderr
     * @param shared the kubelet's configuration in the ConfigMap; empty if that could not be read
     * @param cluster kubeadm's ClusterConfiguration
     */
    static Optional<Finding> on(
            String node, String output, List<String> errors, Optional<ConfigValues> shared, ConfigValues cluster) {
        Map<String, String> parts = new HashMap<>();
        PART.matcher(output).results().forEach(part -> parts.put(part.group(1), part.group(2)));
        HandEdits found = new HandEdits();
        if (parts.containsKey("diff-failed")) {
            found.gaps.add("kubeadm upgrade diff failed (" + String.join(" | ", errors) + ")");
        }
        for (Matcher file = FILE_DIFF.matcher(parts.getOrDefault("diff", "")); file.find(); ) {
            found.compareManifest(file.group(1), file.group(2));
        }
        ConfigValues.read(parts.getOrDefault("etcd", ""))
                .ifPresent(etcd -> found.note(ETCD_FILE, EtcdFlags.edited(etcd, cluster)));
        ConfigValues instance =
                ConfigValues.read(parts.getOrDefault("instance", "")).orElse(ConfigValues.NONE);
        shared.ifPresent(values -> found.compareKubelet(parts.getOrDefault("kubelet", ""), values.with(instance)));
        return found.finding(node);
    }

    private void compareManifest(String file, String diff) {
        Optional<ConfigValues> present = ConfigValues.read(side(diff, '-'));
        Optional<ConfigValues> written = ConfigValues.read(side(diff, '+'));
        if (present.isEmpty() || written.isEmpty()) {
            gaps.add(file + " could not be read as YAML");
        } else {
            note(file, present.get().differencesFrom(written.get()));
        }
    }

    private void compareKubelet(String text, ConfigValues written) {
        ConfigValues present = ConfigValues.read(text).orElse(null);
        if (present == null) {
            gaps.add(KUBELET_FILE + " could not be read as YAML");
            return;
        }
        List<String> names = new ArrayList<>(present.differencesFrom(written));
        // kubeadm adds this itself, on a node that runs systemd-resolved.
        if (!written.has("resolvConf") && present.is("resolvConf", "/run/systemd/resolve/resolv.conf")) {
            names.remove("resolvConf");
        }
        note(KUBELET_FILE, names);
    }

    private void note(String file, List<String> names) {
        // A volume, a variable or a probe is named once, and not once for each of its fields.
        List<String> brief = names.stream()
                .map(name -> name.replaceFirst("^spec\\.containers\\[kube-[^]]*]\\.(\\w+(\\[.*])?).*", "$1"))
                .map(name -> name.replaceFirst("].*", "]"))
                .distinct()
                .toList();
        if (!brief.isEmpty()) {
            edits.add(file + " (" + String.join(", ", brief) + ")");
        }
    }

    private Optional<Finding> finding(String node) {
        List<String> message = new ArrayList<>();
        List<String> fix = new ArrayList<>();
        if (!edits.isEmpty()) {
            message.add("kubeadm would overwrite settings that differ from the cluster's ConfigMaps, in "
                    + String.join(" and ", edits) + ".");
            fix.add(
                    "Move them into the ConfigMap kubeadm-config or kubelet-config in kube-system."
                            + " Or keep them in patches, give --kubeadm-arg=--patches=DIR, and accept this: the comparison applies no patch.");
        }
        if (!gaps.isEmpty()) {
            message.add("Hand edits that kubeadm would overwrite cannot be ruled out, as " + String.join(", and ", gaps)
                    + ".");
            fix.add("Mend that, or compare the node's files with the ConfigMaps yourself.");
        }
        return message.isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.blocker(
                        FindingCode.HAND_EDITS, Ref.node(node), String.join(" ", message), String.join(" ", fix)));
    }

    /** One of the two files of a unified diff that leaves no line out. */
    private static String side(String diff, char sign) {
        return diff.lines()
                .filter(line -> line.startsWith(" ") || line.startsWith(String.valueOf(sign)))
                .map(line -> line.substring(1))
                .collect(Collectors.joining("\n"));
    }
}
