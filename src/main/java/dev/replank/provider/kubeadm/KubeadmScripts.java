package dev.replank.provider.kubeadm;

import dev.replank.api.DueNodes;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Version;
import dev.replank.provider.ProviderConfig;
import java.util.List;
import java.util.stream.Stream;

/**
 * What runs on a node before and after its drain, as {@code plan --commands} shows it.
 *
 * @param installs false if the spec names no version, so that nodes are only rebooted
 */
public record KubeadmScripts(KubeadmArgs args, boolean installs, boolean reboots) {
    public static KubeadmScripts of(UpgradeSpec spec, ProviderConfig config) {
        return new KubeadmScripts(
                new KubeadmArgs(config.kubeadmArgs()), spec.target().to() != null, config.reboot());
    }

    /** A node whose machine asked for a reboot gets one, even without {@code --reboot}. */
    public KubeadmScripts forNode(String node, DueNodes due) {
        return new KubeadmScripts(
                args, installs, reboots || due.rebootRequired().contains(node));
    }

    /** Only the run's first node is asked for a version without its patch. */
    public List<String> beforeDrain(boolean upgradesControlPlane, Version version, boolean first) {
        return shown(NodeScript.beforeDrain(upgradesControlPlane, version.hasPatch() || !first), version);
    }

    public List<String> afterDrain(Version version, boolean first) {
        List<String> lines = shown(NodeScript.afterDrain(version.hasPatch() || !first, !reboots), version);
        return reboots
                ? Stream.concat(lines.stream(), Stream.of(NodeShell.REBOOT)).toList()
                : lines;
    }

    private List<String> shown(NodeScript script, Version version) {
        return installs ? script.shown(version, args) : List.of();
    }
}
