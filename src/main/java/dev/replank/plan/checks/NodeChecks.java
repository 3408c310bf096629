package dev.replank.plan.checks;

import dev.replank.api.Provisioner;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.KnownConventions;
import dev.replank.cluster.Node;
import dev.replank.cluster.PodVolume;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Health;
import dev.replank.rules.LateRollback;
import dev.replank.rules.Pools;
import dev.replank.rules.VersionSkew;
import dev.replank.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Checks of the nodes that an upgrade would touch or leave out, and of the state of the cluster as a whole. */
final class NodeChecks {

    /** The kinds that most often block an upgrade, or take a workload down. */
    private static final Set<Kind> DECISIVE = Set.of(Kind.BUDGET, Kind.CLAIM, Kind.VOLUME);

    private NodeChecks() {}

    /** A target older than what nodes run is usually a typing mistake. */
    static List<Finding> downgrade(CheckContext context) {
        Version to = context.spec().target().to();
        if (to == null) {
            return List.of();
        }
        List<Node> ahead = context.nodes().stream()
                .filter(node -> node.kubelet().isNewerThan(to))
                .toList();
        if (ahead.isEmpty()) {
            return List.of();
        }
        Node first = ahead.get(0);
        return List.of(Finding.blocker(
                FindingCode.DOWNGRADE,
                new Ref("Version", "", to.toString()),
                "It would take " + Words.count(ahead.size(), "node") + " back to an older version: " + first.name()
                        + " runs " + first.kubelet() + ".",
                "Check --to, or leave those nodes out with --pool or -l."));
    }

    static List<Finding> unrecordedNodes(CheckContext context) {
        LateRollback rollback = LateRollback.askedBy(context.view(), context.spec());
        return rollback == null
                ? List.of()
                : rollback.doubt(context.spec()).stream().toList();
    }

    /** A dump that does not give the control plane's version would let any target pass. */
    static List<Finding> farAhead(CheckContext context) {
        Version to = context.spec().target().to();
        Version newest = context.view().nodes().stream()
                .map(Node::kubelet)
                .max(Version.OLDEST_FIRST)
                .orElse(Version.UNKNOWN);
        if (context.controlPlane() != null
                || to == null
                || newest.equals(Version.UNKNOWN)
                || !VersionSkew.isFarAhead(to, newest)) {
            return List.of();
        }
        return List.of(Finding.blocker(
                FindingCode.VERSION_SKEW,
                new Ref("Version", "", to.toString()),
                "No run can reach it from the newest node, which runs " + newest + ".",
                "Check --to. The next is --to " + newest.major() + "." + (newest.minor() + 1) + "."));
    }

    /** What is unhealthy already is a warning, unless it is the control plane and the upgrade has yet to begin. */
    static List<Finding> existingFaults(CheckContext context) {
        if (context.nodes().isEmpty() && !context.upgradesControlPlane()) {
            return List.of();
        }
        return Health.faults(context.view()).stream()
                .map(fault -> Health.findingOf(fault, context.view()))
                .toList();
    }

    /** If a node is upgraded in place and keeps its version, only a new boot ID shows that it has restarted. */
    static List<Finding> bootIds(CheckContext context) {
        Version to = context.spec().target().to();
        List<Node> silent = context.nodes().stream()
                .filter(node -> node.bootId().isEmpty() && (to == null || to.isSatisfiedBy(node.kubelet())))
                .toList();
        if (!context.inPlace() || silent.isEmpty()) {
            return List.of();
        }
        return List.of(Finding.blocker(
                FindingCode.NO_BOOT_ID,
                silent.get(0).ref(),
                "It keeps its version and reports no bootID, so nothing would show that it has been upgraded, and the"
                        + " run would wait until --node-timeout."
                        + (silent.size() > 1
                                ? " The same goes for " + Words.count(silent.size() - 1, "other node") + "."
                                : ""),
                "Use --strategy surge, or have the kubelet report status.nodeInfo.bootID."));
    }

    /** Nodes that are in scope, but that something else creates and removes, such as Karpenter. */
    static List<Finding> unmanaged(CheckContext context) {
        UpgradeSpec.Scope scope = context.spec().scope();
        UpgradeSpec.Target target = context.spec().target();
        Version to = target.to();
        Map<String, Finding> byPool = new TreeMap<>();
        for (Node node : context.view().nodes()) {
            String manager = Pools.leftTo(node, scope);
            Provisioner includable = Pools.includableManagerOf(node);
            boolean current = (to == null ? target.patches() && !target.drifted() : to.isSatisfiedBy(node.kubelet()))
                    && target.image().isEmpty()
                    && !target.ifRebootRequired()
                    && !context.view().due().takes(node, target);
            if (manager != null && !current && Pools.inScope(node, scope)) {
                byPool.computeIfAbsent(
                        new Pools(scope.poolLabel()).groupOf(node),
                        pool -> Finding.warning(
                                FindingCode.LEFT_ALONE,
                                Ref.pool(pool),
                                "Its nodes that " + manager + " runs stay as they are.",
                                KnownConventions.first(platform -> platform.managerOf(node)) == null
                                        ? "Upgrade them in a run of their own, with --platform or --hooks."
                                        : includable == null
                                                ? "Have " + manager + " replace them."
                                                : "Give --include " + includable
                                                        + " to have their pods moved start-first in this run."));
            }
        }
        return List.copyOf(byPool.values());
    }

    /** Names what could not be read, so that a plan never passes it off as checked. */
    static List<Finding> unreadKinds(CheckContext context) {
        if (context.nodes().isEmpty()) {
            return List.of();
        }
        List<String> unknown = new ArrayList<>();
        if (context.controlPlane() == null) {
            unknown.add("the control plane's version (taken to be the target's)");
        }
        boolean mountsClaims = context.moving().values().stream()
                .flatMap(List::stream)
                .anyMatch(pod -> !pod.spec().claims().isEmpty());
        boolean attaches = context.moving().values().stream()
                .flatMap(List::stream)
                .flatMap(pod -> pod.spec().volumes().stream())
                .anyMatch(volume -> volume.isPersistent() || volume.source() == PodVolume.Source.EPHEMERAL);
        List<String> decisive = new ArrayList<>();
        for (Kind kind : Kind.values()) {
            String subject = context.view().knows(kind) ? "" : subject(kind, mountsClaims, attaches);
            boolean decides = !context.moving().isEmpty() && DECISIVE.contains(kind);
            List<String> list = decides ? decisive : unknown;
            if (!subject.isEmpty() && !list.contains(subject)) {
                list.add(subject);
            }
        }
        decisive.addAll(context.view().gaps());
        String fix = "Plan with a role that may list them, or from the output of replank snapshot.";
        List<Finding> found = new ArrayList<>();
        if (!unknown.isEmpty()) {
            found.add(Finding.warning(
                    FindingCode.NOT_CHECKED,
                    new Ref("Plan", "", "input"),
                    "Not checked, as they were absent or could not be read: " + String.join(", ", unknown) + ".",
                    fix));
        }
        if (!decisive.isEmpty()) {
            found.add(Finding.warning(
                    FindingCode.NOT_CHECKED,
                    Ref.VERDICT,
                    "Not checked, and able to change the verdict: " + String.join("; ", decisive) + ".",
                    fix));
        }
        return found;
    }

    /** Empty for a kind whose absence changes nothing. */
    private static String subject(Kind kind, boolean mountsClaims, boolean attaches) {
        return switch (kind) {
            case BUDGET -> "PodDisruptionBudgets";
            case DAEMON_SET -> "DaemonSets (their pods stay, and take no room on a new node)";
            case JOB -> "Jobs";
            case SERVICE -> "Services";
            case QUOTA -> "quotas";
            case NETWORK_POLICY -> "NetworkPolicies";
            case VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS -> "webhooks";
            case AUTOSCALER -> "autoscalers";
            case NAMESPACE -> "namespace labels";
            case UPGRADE -> "any upgrade under way";
            case CSI_NODE -> attaches ? "the attach limits in CSINodes" : "";
            case ATTACHMENT -> mountsClaims ? "VolumeAttachments" : "";
            case CLAIM, VOLUME -> mountsClaims ? "persistent volumes" : "";
            default -> "";
        };
    }
}
