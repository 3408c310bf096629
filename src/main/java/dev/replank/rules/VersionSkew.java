package dev.replank.rules;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.KnownConventions;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.UpgradePath;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.text.BadInput;
import dev.replank.text.ShellCommand;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Kubernetes' rules on versions. */
public final class VersionSkew {
    /** How many minor versions a kubelet may be behind the control plane. */
    private static final int LAG = 3;

    /** A target that is more minor versions ahead than two years bring is taken for a typing mistake. */
    private static final int FARTHEST = 6;

    private VersionSkew() {}

    /** Whether the control plane needs several runs to reach the target. */
    public static boolean skipsMinor(Version target, Version controlPlane) {
        return target.minor() - controlPlane.minor() > 1;
    }

    public static boolean isFarAhead(Version target, Version controlPlane) {
        return target.major() != controlPlane.major() || target.minor() - controlPlane.minor() > FARTHEST;
    }

    /** Whether the upgrade would take the control plane to a newer version. */
    public static boolean upgradesControlPlane(UpgradeSpec spec, Version controlPlane) {
        Version to = spec.target().to();
        return to != null && to.isNewerThan(controlPlane) && spec.scope().only() != UpgradeSpec.Part.NODES;
    }

    /** The nodes whose kubelet the control plane does not support. */
    public static List<Fault> faults(View view, Version controlPlane) {
        List<Fault> faults = new ArrayList<>();
        for (Node node : view.nodes()) {
            Version kubelet = node.kubelet();
            boolean ahead = !kubelet.sameMinor(controlPlane) && kubelet.isNewerThan(controlPlane);
            if (ahead || isTooOld(kubelet, controlPlane)) {
                faults.add(new Fault(
                        Fault.Cause.VERSION_SKEW,
                        node.ref(),
                        "Its kubelet, " + kubelet + ", is "
                                + (ahead ? "newer than" : "more than three minor versions behind")
                                + " the control plane, " + controlPlane + "."));
            }
        }
        return faults;
    }

    /**
     * The version that new nodes get. A target with no patch gets the cluster's, unless it is ahead of the control
     * plane.
     */
    public static Version resolve(View view, Version target, Version controlPlane) {
        if (target.hasPatch() || target.isNewerThan(controlPlane)) {
            return target;
        }
        if (target.sameMinor(controlPlane)) {
            return controlPlane.withoutSuffix();
        }
        return view.nodes().stream()
                .map(Node::kubelet)
                .filter(target::sameMinor)
                .max(Version.OLDEST_FIRST)
                .map(Version::withoutSuffix)
                // A platform that was asked about the nodes knows its own newest patch.
                .or(() -> Optional.of(target).filter(unused -> view.hasDriftStatus()))
                .orElseThrow(() -> new BadInput("neither the control plane (" + controlPlane + ") nor any node runs "
                        + target + ", so its patch is unknown. Give the whole version, as in --to " + target + ".1."));
    }

    /** The blocker, if the versions or the platform rule the upgrade out; else null. */
    public static @Nullable Finding objection(
            View view, UpgradeSpec spec, Version controlPlane, Capabilities capabilities) {
        Version target = spec.target().to();
        if (target == null) {
            return null;
        }
        Finding halfDone = halfDone(view, spec, controlPlane, target);
        if (halfDone != null) {
            return halfDone;
        }
        if (!target.isNewerThan(controlPlane)) {
            return isTooOld(target, controlPlane)
                    ? blocker(
                            target,
                            "It is more than three minor versions behind the control plane, which runs " + controlPlane
                                    + ".",
                            "Use --to " + controlPlane.withoutSuffix() + ".")
                    : null;
        }
        String newer = "It is newer than the control plane, which runs " + controlPlane + ", and no node may be";
        if (!upgradesControlPlane(spec, controlPlane)) {
            return blocker(target, newer + ".", "Leave out --only nodes, or upgrade the control plane first.");
        }
        if (target.major() != controlPlane.major()) {
            return blocker(
                    target,
                    "It is of another major version than the control plane, " + controlPlane + ".",
                    "Check --to.");
        }
        if (isFarAhead(target, controlPlane)) {
            return blocker(
                    target,
                    "It is " + (target.minor() - controlPlane.minor())
                            + " minor versions ahead of the control plane, which runs " + controlPlane
                            + " and moves by one a run.",
                    "Check --to. The next is --to " + controlPlane.major() + "." + (controlPlane.minor() + 1) + ".");
        }
        if (!capabilities.has(Capability.UPGRADE_CONTROL_PLANE) && !capabilities.upgradesControlPlaneOnNodes()) {
            return blocker(
                    target,
                    newer + ". This platform cannot upgrade the control plane.",
                    "Upgrade the control plane first, one minor version at a time, or add the hook upgrade-control-plane.");
        }
        if (capabilities.upgradesControlPlaneOnNodes()) {
            Collection<Node> own = ControlPlanes.nodes(view);
            if (own.isEmpty() || !own.stream().allMatch(node -> Pools.inScope(node, spec.scope()))) {
                return blocker(
                        target,
                        newer + ". This platform upgrades the control plane with its nodes, and "
                                + (own.isEmpty()
                                        ? "no node is labelled as one."
                                        : "they are not all among those selected."),
                        own.isEmpty()
                                ? "Label them " + Labels.CONTROL_PLANE + "."
                                : "Run it with --only control-plane first, and no --pool or -l.");
            }
        }
        return jump(view, spec, controlPlane, target, capabilities);
    }

    /** Only one API server answers the version request, so the control plane's kubelets must show a half-done upgrade. */
    private static @Nullable Finding halfDone(View view, UpgradeSpec spec, Version controlPlane, Version target) {
        Collection<Node> own = ControlPlanes.nodes(view);
        if (view.unfinishedUpgrade().isPresent()
                || own.stream().noneMatch(node -> node.kubelet().sameMinor(controlPlane))) {
            return null;
        }
        for (Node node : own) {
            boolean behind = !node.kubelet().sameMinor(controlPlane)
                    && target.minor() > node.kubelet().minor();
            boolean covered =
                    Pools.inScope(node, spec.scope()) && spec.scope().only().covers(node);
            if (behind && !(covered && target.sameMinor(controlPlane))) {
                String[] finish = {"upgrade", "--to", controlPlane.majorMinor(), "--only", "control-plane"};
                return blocker(
                        target,
                        "The control plane is half upgraded: it answers as " + controlPlane + ", but " + node.name()
                                + " runs " + node.kubelet() + ".",
                        "Finish that first: " + view.invocation().onPlatform(finish));
            }
        }
        return null;
    }

    private static @Nullable Finding jump(
            View view, UpgradeSpec spec, Version controlPlane, Version target, Capabilities capabilities) {
        Node oldest = oldest(view, node -> true);
        String message;
        if (skipsMinor(target, controlPlane)) {
            message = "The control plane runs " + controlPlane + ", and moves by one minor version a run.";
        } else if (oldest != null && !target.sameMinor(controlPlane) && isTooOld(oldest.kubelet(), target)) {
            message = oldest.name() + " runs " + oldest.kubelet()
                    + ", and would be more than three minor versions behind the control plane.";
        } else {
            return null;
        }
        // kubeadm and kops take a node by one minor version at a time.
        UpgradePath usual = new UpgradePath(capabilities.upgradesControlPlaneOnNodes() ? 1 : LAG, "");
        UpgradePath path = Stream.concat(
                        view.nodes().stream()
                                .flatMap(node -> Stream.ofNullable(
                                        KnownConventions.first(platform -> platform.upgradePathOf(node)))),
                        Stream.of(usual))
                .min(Comparator.comparingInt(UpgradePath::kubeletLag))
                .orElseThrow();
        String how = "Run these in order, each with your other flags but --pool, -l and --only"
                + (spec.target().image().isEmpty() ? ". " : ", and with an --image of its own version. ")
                + path.advice();
        return blocker(
                target,
                message,
                how.strip() + "\n" + String.join("\n", sequence(view, controlPlane, target, path.kubeletLag())));
    }

    /** The steps that reach the target. Nodes move only when the control plane's next step would leave them too far behind. */
    private static List<String> sequence(View view, Version controlPlane, Version target, int lag) {
        List<String> steps = new ArrayList<>();
        Node own = oldest(view, node -> Pools.managerOf(node) == null);
        Node leftAlone = oldest(view, node -> Pools.managerOf(node) != null);
        int nodes = (own == null ? target : own.kubelet()).minor();
        int others = (leftAlone == null ? target : leftAlone.kubelet()).minor();
        for (int minor = controlPlane.minor(); minor < target.minor(); minor++) {
            String version = target.major() + "." + minor;
            ShellCommand run = view.invocation().onPlatform("upgrade", "--to", version);
            if (minor + 1 - nodes > lag) {
                nodes = minor;
                steps.add(run.toString());
            } else if (minor > controlPlane.minor()) {
                steps.add(run.with("--only", "control-plane").toString());
            }
            if (leftAlone != null && minor + 1 - others > LAG) {
                others = minor;
                steps.add(
                        "# Have " + Pools.managerOf(leftAlone) + " bring the nodes that replank leaves alone, such as "
                                + leftAlone.name() + ", to " + version + ".");
            }
        }
        steps.add(view.invocation()
                .onPlatform("upgrade", "--to", target.toString().substring(1))
                .toString());
        return steps;
    }

    private static @Nullable Node oldest(View view, Predicate<Node> such) {
        return view.nodes().stream()
                .filter(node -> !node.kubelet().equals(Version.UNKNOWN))
                .filter(such)
                .min(Comparator.comparing(Node::kubelet, Version.OLDEST_FIRST))
                .orElse(null);
    }

    static boolean isTooOld(Version kubelet, Version controlPlane) {
        return !kubelet.equals(Version.UNKNOWN)
                && (kubelet.major() < controlPlane.major() || controlPlane.minor() - kubelet.minor() > LAG);
    }

    private static Finding blocker(Version target, String message, String fix) {
        return Finding.blocker(FindingCode.VERSION_SKEW, new Ref("Version", "", target.toString()), message, fix);
    }
}
