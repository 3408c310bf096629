package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.api.CreationWatermark;
import dev.replank.api.DueNodes;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.kube.AccessReview;
import dev.replank.kube.client.ClusterError;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.UpgradeProgress;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.Pools;
import dev.replank.text.Words;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What would keep the NodePools from replacing the nodes that a spec finds outdated. */
final class KarpenterPreflight {
    private static final Ref NODE_CLAIMS = new Ref("Resource", "", "nodeclaims." + KarpenterApi.GROUP);
    private static final Version WITHOUT_AL2 = Version.parse("1.33");

    private final KarpenterApi api;
    private final ProviderContext context;
    private final UpgradeSpec spec;
    private final List<NodeClaim> claims;
    private final List<Node> nodes;
    private final @Nullable UpgradeProgress begun;
    private final PlatformFindings findings = new PlatformFindings();

    /** The nodes are this provider's, each with its drift. */
    KarpenterPreflight(KarpenterApi api, ProviderContext context, List<NodeClaim> claims, List<Node> nodes) {
        this.api = api;
        this.context = context;
        this.spec = context.spec();
        this.claims = claims;
        this.nodes = nodes;
        this.begun =
                context.cluster().progress().filter(UpgradeProgress::hasBegun).orElse(null);
    }

    List<Finding> findings() {
        if (begun != null && (begun.rollingBack() || spec.controls().rollback())) {
            long replaced = nodes.stream()
                    .filter(NodeMark.DONE::holdsFor)
                    .filter(node -> begun.nodes().stream()
                            .noneMatch(open ->
                                    !open.takenDown() && open.replacement().equals(node.name())))
                    .count();
            if (replaced > 0) {
                context.tell()
                        .accept(
                                "The rollback leaves " + Words.count(replaced, "replaced node")
                                        + " of Karpenter's, which launches only what a node class gives now. To go back, give the node class its old image, and upgrade with --drifted.");
            }
            return List.of();
        }
        OutdatedNodes rule =
                new OutdatedNodes(spec.target(), spec.scope(), CreationWatermark.NONE, DueNodes.NONE, false);
        Map<String, List<Node>> outdated = byPool(nodes.stream()
                .filter(node -> node.meta().deleted() == null)
                .filter(node -> context.takesAnyway(node)
                        ? spec.scope().only().covers(node) && Pools.inScope(node, spec.scope())
                        : rule.isBehind(node)));
        outdated.forEach(this::checkPool);
        if (!outdated.isEmpty()) {
            checkPermissions();
            findings.warn(
                    Ref.PLATFORM,
                    "A node that has been replaced cannot be taken back: Karpenter launches only what its node class gives now.",
                    "To try one node first, use --canary.");
        }
        // Once it has begun, nothing may bar the way to its end. The calls check again.
        return findings.list().stream()
                .map(finding -> begun == null ? finding : finding.asWarning())
                .toList();
    }

    private void checkPool(String name, List<Node> outdated) {
        Ref ref = new Ref("NodePool", "", name);
        KarpenterPool pool = api.pool(name).orElse(null);
        if (pool == null) {
            findings.block(
                    ref,
                    "It does not exist, though " + outdated.get(0).name() + " has its label.",
                    "Leave it out with --pool.");
            return;
        }
        KarpenterPool.Obstacle obstacle = pool.obstacle().orElse(null);
        if (obstacle != null) {
            findings.block(ref, "It " + obstacle.cause() + ".", obstacle.fix());
            return;
        }
        String describe = "See " + context.invocation().kubectl("describe", "nodepool", name) + ".";
        if (!pool.conditions().isTrue("Ready")) {
            findings.block(
                    ref, "It is not Ready" + pool.conditions().why("Ready") + ", so it can launch no node.", describe);
        } else if (pool.conditions().isFalse("NodeRegistrationHealthy")) {
            findings.warnOfRisk(
                    ref,
                    "Its latest nodes failed to register" + pool.conditions().why("NodeRegistrationHealthy") + ".",
                    describe);
        }
        Set<String> names = outdated.stream().map(Node::name).collect(Collectors.toSet());
        List<NodeClaim> old =
                claims.stream().filter(claim -> names.contains(claim.node())).toList();
        if (begun == null) {
            checkLimits(ref, pool, old);
        }
        checkNodeClass(ref, pool, outdated, old);
    }

    /** The largest nodes may be replaced at the same time. */
    private void checkLimits(Ref ref, KarpenterPool pool, List<NodeClaim> old) {
        int size = (int) claims.stream()
                .filter(claim -> claim.pool().equals(pool.name()))
                .count();
        List<JsonNode> surge = old.stream()
                .map(NodeClaim::capacity)
                .sorted(Comparator.<JsonNode, BigDecimal>comparing(each -> KarpenterPool.amount(each, "cpu"))
                        .thenComparing(each -> KarpenterPool.amount(each, "memory"))
                        .reversed())
                .limit(Math.max(1, spec.rollingUpdate().maxSurge().roundedUp(size)))
                .toList();
        pool.limitPassedBy(claims, surge).ifPresent(limit -> {
            long fitting = IntStream.range(1, surge.size())
                    .takeWhile(count ->
                            pool.limitPassedBy(claims, surge.subList(0, count)).isEmpty())
                    .count();
            findings.block(
                    ref,
                    "It has no room for " + Words.count(surge.size(), "more node") + ": " + limit + ".",
                    "Raise the limit for the upgrade, which drifts no node"
                            + (fitting == 0 ? "." : ", or use --max-surge " + fitting + "."));
        });
    }

    private void checkNodeClass(Ref ref, KarpenterPool pool, List<Node> outdated, List<NodeClaim> old) {
        NodeClass nodeClass;
        try {
            nodeClass = api.nodeClass(pool).orElse(null);
        } catch (ProviderError refused) {
            refused.throwIfRetryable();
            findings.add(Finding.warning(
                    FindingCode.NOT_CHECKED,
                    ref,
                    "Its node class was not read: " + refused.reason(),
                    "Check yourself that it gives the image that you want."));
            return;
        }
        if (nodeClass == null) {
            findings.block(
                    ref,
                    "Its node class " + pool.nodeClassRef().path("name").asText() + " does not exist.",
                    "Make it, or correct the NodePool's nodeClassRef.");
            return;
        }
        if (nodeClass.conditions().isFalse("Ready")) {
            findings.block(
                    nodeClass.ref(),
                    "It is not Ready" + nodeClass.conditions().why("Ready") + ", so NodePool " + pool.name()
                            + " can launch no node.",
                    "Mend what its conditions name.");
        }
        Version to = spec.target().to();
        if (to != null) {
            Set<String> behind = outdated.stream()
                    .filter(node -> !to.isSatisfiedBy(node.kubelet()))
                    .map(Node::name)
                    .collect(Collectors.toSet());
            checkImages(
                    nodeClass,
                    to,
                    old.stream()
                            .anyMatch(claim -> behind.contains(claim.node()) && nodeClass.resolvesTo(claim.image())));
        }
    }

    private void checkImages(NodeClass nodeClass, Version to, boolean givesOldImage) {
        String alias = nodeClass.alias();
        if (nodeClass.gives(to)) {
            return;
        }
        if (nodeClass.isPinned() && (givesOldImage || !nodeClass.versions().isEmpty())) {
            findings.blockAsRisk(
                    nodeClass.ref(),
                    "It is pinned to "
                            + (nodeClass.versions().isEmpty()
                                    ? "the AMI that the outdated nodes run"
                                    : "AMIs of " + nodeClass.shownVersions())
                            + ", so new nodes would not run " + to.majorMinor() + ".",
                    "Use an alias in its amiSelectorTerms. Or upgrade with --only control-plane first, and then select AMIs of "
                            + to.majorMinor() + ".");
        } else if (nodeClass.isPinned()) {
            findings.warnOfRisk(
                    nodeClass.ref(),
                    "It is pinned to AMIs whose names do not tell their version.",
                    "Check that they run " + to.majorMinor() + ". The run halts at the first node that does not.");
        } else if (alias.startsWith("al2@") && !WITHOUT_AL2.isNewerThan(to)) {
            findings.block(
                    nodeClass.ref(),
                    "Its alias is " + alias + ", and EKS has no Amazon Linux 2 AMI for " + to.majorMinor() + ".",
                    "Move it to al2023 or bottlerocket first.");
        } else if (!alias.isEmpty() && !alias.endsWith("@latest")) {
            findings.warnOfRisk(
                    nodeClass.ref(),
                    "Its alias is " + alias + ". If that release has no AMI for " + to.majorMinor()
                            + ", Karpenter can launch no node once the control plane has moved.",
                    "Check that it has one, or name a later release.");
        }
    }

    private void checkPermissions() {
        try {
            new AccessReview(context.connection())
                    .missingOn(KarpenterApi.GROUP, "nodeclaims", List.of("get", "create", "patch", "delete"))
                    .forEach((resource, verbs) -> findings.add(Finding.blocker(
                            FindingCode.MISSING_PERMISSIONS,
                            NODE_CLAIMS,
                            "Replacing Karpenter's nodes needs verbs that your role lacks: " + String.join(", ", verbs)
                                    + " " + resource + ".",
                            "Ask for them; with the chart, set rbac.karpenter.")));
        } catch (ClusterError unanswered) {
            findings.add(Finding.warning(
                    FindingCode.NOT_CHECKED,
                    NODE_CLAIMS,
                    "Your permissions on it were not checked. " + unanswered.reason(),
                    "Check that you may get, create, patch and delete NodeClaims."));
        }
    }

    private static Map<String, List<Node>> byPool(Stream<Node> nodes) {
        return nodes.collect(Collectors.groupingBy(
                node -> node.labels().getOrDefault(KarpenterProvider.POOL_LABEL, ""),
                TreeMap::new,
                Collectors.toList()));
    }
}
