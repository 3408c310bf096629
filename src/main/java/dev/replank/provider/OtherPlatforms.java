package dev.replank.provider;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeConventions;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.ShellCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The labels and the drains of the platforms that have no provider: AKS, Cluster API, hosted services and the sandbox. */
public final class OtherPlatforms implements NodeConventions {
    private static final String AKS_POOL = "kubernetes.azure.com/agentpool";

    private static final Drainer.Pace A_TENTH =
            new Drainer.Pace(new IntOrPercent(10, true), IntOrPercent.of(0), Duration.ZERO);

    /** AKS's usual name for it has the cluster's resource group, name and region, which only parse if none has an underscore. */
    private static final Pattern NODE_RESOURCE_GROUP = Pattern.compile("MC_([^_]+)_([^_]+)_[^_]+");

    /** Kubernetes' random suffixes have no vowel. A long name is cut to 58 characters, and so may lose the hyphen. */
    private static final Pattern SUFFIX =
            Pattern.compile("(?<=^.{57})-.{5}$|(?<=^.{58}).{5}$|-[b-df-hj-np-tv-xz24-9]{5,10}$");

    /** Microsoft does not say how often AKS repeats an eviction. */
    private static final Drainer AKS = new Drainer(
            "aks",
            "AKS",
            "",
            A_TENTH,
            Drainer.Patience.givesUpAfter(Duration.ofMinutes(30), Duration.ofSeconds(10)),
            Set.of(Drainer.Trait.REUSES_MACHINES, Drainer.Trait.SCALES_IN));

    private static final Drainer CLUSTER_API = new Drainer(
            "cluster-api",
            "Cluster API",
            "",
            new Drainer.Pace(1, 0),
            Drainer.Patience.endless(Duration.ofSeconds(20)),
            Set.of());

    public static final List<Drainer> DRAINERS = List.of(AKS, CLUSTER_API);

    /** Null for a node of none of these platforms. */
    public static @Nullable Drainer drainerOf(Node node) {

        if (node.labels().containsKey(AKS_POOL)) {
            return AKS;
        }
        return node.meta().annotations().containsKey(Annotations.MACHINE_OWNER_KIND) ? CLUSTER_API : null;
    }

    @Override
    public List<String> poolLabels() {
        return List.of(AKS_POOL, "sandbox.replank.dev/pool");
    }

    /**
     * A MachinePool, the MachineDeployment whose rollouts each make a MachineSet of its name and a suffix, or a hosted pool. A hosted
     * pool's label is not among the {@link #poolLabels}, since stored upgrades and hooks know those nodes as pool {@code default}.
     */
    @Override
    public @Nullable String ownerOf(Node node) {
        String owner = node.meta().annotations().get(Annotations.MACHINE_OWNER_NAME);
        if (owner == null) {
            HostedPool hosted = HostedPool.of(node);
            return hosted == null ? null : hosted.name();
        }
        return isInMachineSet(node) ? SUFFIX.matcher(owner).replaceFirst("") : owner;
    }

    /** For each pool of AKS, Cluster API or a hosted service that the spec would upgrade, the command that has its own platform do so under {@code follow}. */
    public static List<Finding> betterByFollow(List<Node> nodes, UpgradeSpec spec, Invocation invocation) {
        Version to = spec.target().to();
        Map<String, Finding> found = new TreeMap<>();
        for (Node node : nodes) {
            Drainer drainer = drainerOf(node);
            boolean due = !node.isControlPlane()
                    && Pools.includableManagerOf(node) == null
                    && spec.scope().only().covers(node)
                    && Pools.inScope(node, spec.scope())
                    && (to == null || spec.target().takesCurrentNodes() || !to.isSatisfiedBy(node.kubelet()));
            HostedPool hosted = due && drainer == null ? HostedPool.of(node) : null;
            List<String> until = to == null ? List.of() : List.of("--to", to.toString());
            if (hosted != null) {
                // Some of these services upgrade all pools at once, so the command names none.
                found.computeIfAbsent(
                        hosted.name(),
                        pool -> madeBy(
                                hosted.service(),
                                pool,
                                invocation.replank("follow").with(until).with("--", "YOUR-UPGRADE-COMMAND")));
            } else if (due && drainer != null) {
                found.computeIfAbsent(Pools.shown(UpgradeSpec.Scope.ALL).groupOf(node), pool -> {
                    ShellCommand follow = invocation
                            .replank("follow")
                            .with(until)
                            .with("--pool", pool, "--")
                            .with((drainer.equals(AKS) ? azUpgrade(node, pool, to) : kubectlPatch(node, pool, to))
                                    .words());
                    return madeBy(drainer.title(), pool, follow);
                });
            }
        }
        return List.copyOf(found.values());
    }

    private static Finding madeBy(String maker, String pool, ShellCommand follow) {
        return Finding.warning(
                FindingCode.MANAGED_ELSEWHERE,
                Ref.pool(pool),
                maker + " makes its machines, which replank upgrade can only do with --hooks.",
                "Have " + maker + " upgrade it, with replacements started first: " + follow);
    }

    private static ShellCommand azUpgrade(Node node, String pool, @Nullable Version to) {
        Matcher names = NODE_RESOURCE_GROUP.matcher(node.labels().getOrDefault("kubernetes.azure.com/cluster", ""));
        boolean known = names.matches();
        return ShellCommand.of("az", "aks", "nodepool", "upgrade")
                .with(
                        "--resource-group",
                        known ? names.group(1) : "GROUP",
                        "--cluster-name",
                        known ? names.group(2) : "CLUSTER",
                        "--name",
                        pool)
                .with(
                        to == null
                                ? List.of("--node-image-only")
                                : List.of(
                                        "--kubernetes-version",
                                        to.withoutSuffix().toString().substring(1)));
    }

    /** The object is in the management cluster, of which a node knows nothing. */
    private static ShellCommand kubectlPatch(Node node, String pool, @Nullable Version to) {
        String namespace = node.meta().annotations().getOrDefault(Annotations.MACHINE_NAMESPACE, "NAMESPACE");
        String version = to == null ? "VERSION" : to.hasPatch() ? to.toString() : to + ".PATCH";
        return ShellCommand.of("kubectl", "patch", isInMachineSet(node) ? "machinedeployment" : "machinepool", pool)
                .with("-n", namespace, "--context", "MANAGEMENT", "--type", "merge")
                .with("-p", "{\"spec\":{\"template\":{\"spec\":{\"version\":\"" + version + "\"}}}}");
    }

    private static boolean isInMachineSet(Node node) {
        return "MachineSet".equals(node.meta().annotations().get(Annotations.MACHINE_OWNER_KIND));
    }
}
