package dev.replank.rules;

import dev.replank.api.MetricGates;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rollback of an upgrade that has finished. It is an Upgrade of its own, with the same job and {@code spec.rollbackOf}, so the
 * finished record stays as it is. It puts the mark {@code done} back on the nodes that are chosen here, and is from then on a rollback
 * like any other.
 */
public record LateRollback(View view, Upgrade finished) {
    /** A manifest may wait long for its turn, so the end counts before the creation. */
    public static final Comparator<Upgrade> BY_END = Comparator.comparing(Upgrade::endedAt)
            .thenComparing(upgrade -> upgrade.meta().created())
            .thenComparingLong(upgrade -> upgrade.meta().version());

    /** The last finished upgrade or rollback that had nodes to change. */
    public static Optional<Upgrade> latest(Collection<Upgrade> all) {
        return all.stream()
                .filter(upgrade -> upgrade.finished() && !poolsOf(upgrade).isEmpty())
                .max(BY_END);
    }

    /** The Upgrade that has taken this one back, which may be itself, unless nodes have been upgraded again since. */
    public static Optional<Upgrade> doneFor(View view, String name) {
        return latest(view.all(Kind.UPGRADE, Upgrade.class))
                .filter(last -> last.status().rollingBack()
                        && (last.name().equals(name)
                                || name.equals(last.spec().target().rollbackOf())));
    }

    /** Throws {@link BadInput}, with the way out, if the upgrade of this name cannot be taken back on any platform. */
    public static LateRollback of(View view, String name) {
        Upgrade named = view.get(Ref.of(Kind.UPGRADE, "", name), Upgrade.class);
        String history = view.invocation().replank("history") + " lists the upgrades.";
        if (named == null || !named.finished()) {
            throw new BadInput("no finished Upgrade is named \"" + name + "\". " + history);
        }
        if (named.status().rollingBack()) {
            throw new BadInput(
                    named.ref() + " ended in a rollback, which cannot be taken back. To go forward again, upgrade.");
        }
        if (poolsOf(named).stream().allMatch(UpgradeStatus.Pool::included)) {
            throw new BadInput(named.ref()
                    + " records no node that can go back: the control plane, add-ons and the nodes of Karpenter and Fargate do not. "
                    + (named.status().message().isEmpty()
                            ? history
                            : named.status().message()));
        }
        Upgrade latest = latest(view.all(Kind.UPGRADE, Upgrade.class)).orElseThrow();
        if (!latest.uid().equals(named.uid())) {
            throw new BadInput(named.ref() + " is not the latest: " + latest.ref()
                    + " came after it, and only the latest can be rolled back. " + wayBack(named));
        }
        if (!named.spec().isRolling()) {
            throw new BadInput(named.ref()
                    + (named.spec().isBlueGreen() ? " has given up its blue pool" : " was the platform's own update")
                    + ", so replank cannot take it back. " + wayBack(named));
        }
        UpgradeSpec.Target target = named.spec().target();
        if (target.to() == null && target.image().isEmpty()) {
            throw new BadInput(
                    named.ref() + " named neither a version nor an image, so its record has none to go back to. "
                            + "Upgrade with --image and the old image, or put that back in the pool's template and upgrade again.");
        }
        return new LateRollback(view, named);
    }

    /** Null unless the spec asks for a late rollback that has yet to begin. Throws {@link BadInput} as {@link #of} does. */
    public static @Nullable LateRollback askedBy(View view, UpgradeSpec spec) {
        String name = spec.target().rollbackOf();
        return name == null
                        || view.unfinishedUpgrade().filter(Upgrade::hasBegun).isPresent()
                ? null
                : of(view, name);
    }

    /** The blocker, if the spec's late rollback cannot begin; else null. */
    public static @Nullable Finding objection(View view, UpgradeSpec spec, Version controlPlane) {
        try {
            LateRollback rollback = askedBy(view, spec);
            if (rollback == null) {
                return null;
            }
            rollback.check(spec);
            return rollback.skew(spec, controlPlane);
        } catch (BadInput refused) {
            Ref named = Ref.of(Kind.UPGRADE, "", String.valueOf(spec.target().rollbackOf()));
            return Finding.blocker(
                    FindingCode.NO_WAY_BACK,
                    named,
                    "It cannot be rolled back: " + refused.getMessage(),
                    "Correct the request, or delete it.");
        }
    }

    /** Gives a plan's copy of the cluster the marks that the spec's late rollback begins with, if it asks for one. */
    public static void markForPlan(Store store, UpgradeSpec spec) {
        LateRollback rollback = askedBy(store, spec);
        if (rollback != null) {
            Set<String> chosen = rollback.nodes(spec).stream().map(Node::name).collect(Collectors.toSet());
            store.nodes()
                    .forEach(node -> store.put(
                            NodeMark.set(node, chosen.contains(node.name()) ? Set.of(NodeMark.DONE) : Set.of())));
        }
    }

    /** For an upgrade that cannot be rolled back. */
    public static String wayBack(Upgrade upgrade) {
        return "To go back, upgrade to what the pools had, with --accept downgrade: " + whatRan(upgrade) + ".";
    }

    public static String whatRan(Upgrade upgrade) {
        return poolsOf(upgrade).stream()
                .map(pool ->
                        pool.name() + " ran " + pool.version() + (pool.image().isEmpty() ? "" : " on " + pool.image()))
                .collect(Collectors.joining("; "));
    }

    /** The finished upgrade's job and pace. What was accepted or forced then must be agreed to afresh, and what holds an upgrade back does not hold a rollback. */
    public UpgradeSpec request() {
        UpgradeSpec was = finished.spec();
        UpgradeSpec.SafetyOptions safety = was.safety();
        return was.withAccept(List.of())
                .withControls(UpgradeSpec.Controls.NONE)
                .withSafety(new UpgradeSpec.SafetyOptions(
                        UpgradeSpec.OnTimeout.HALT,
                        safety.jobWait(),
                        safety.lbWait(),
                        Duration.ZERO,
                        safety.probes(),
                        null,
                        null,
                        safety.withdraw(),
                        MetricGates.NONE));
    }

    /** Throws {@link BadInput} if the spec is for another job, or leaves an old image unknown. */
    public void check(UpgradeSpec spec) {
        if (!finished.spec().sameJobAs(spec.withRollbackOf(null))) {
            throw new BadInput("the target, the selection and the strategy must be those of " + finished.ref()
                    + ". Copy its spec, and add spec.rollbackOf.");
        }
        pools(spec).forEach(pool -> requireImage(pool, spec));
    }

    /** Asked for no image, a provider would rebuild the pool's nodes on the very image that is being rolled back. */
    public static void requireImage(UpgradeStatus.Pool goal, UpgradeSpec spec) {
        if (goal.image().isEmpty() && !spec.target().image().isEmpty()) {
            throw new BadInput("the image that pool " + goal.name()
                    + " ran before is not known, so its nodes would be rebuilt on "
                    + spec.target().image() + " again. Name the old one with --to-image ID. Nothing was changed.");
        }
    }

    /** The pools with nodes to take back, each with its present size and with the version and image that it returns to. */
    public List<UpgradeStatus.Pool> pools(UpgradeSpec spec) {
        return ownPools().stream()
                .filter(pool -> !nodesIn(pool, spec).isEmpty())
                .map(pool -> new UpgradeStatus.Pool(
                        pool.name(),
                        membersOf(pool).size(),
                        pool.version(),
                        imageFor(pool, spec),
                        pool.controlPlane(),
                        false))
                .toList();
    }

    public List<Node> nodes(UpgradeSpec spec) {
        return ownPools().stream().flatMap(pool -> nodesIn(pool, spec).stream()).toList();
    }

    /** The pool's nodes that have what they have from the upgrade, and that going back would change. */
    public List<Node> nodesIn(UpgradeStatus.Pool pool, UpgradeSpec spec) {
        UpgradeSpec.Part part = OutdatedNodes.back(finished).scope().only();
        String image = imageFor(pool, spec);
        boolean imageChanges = !image.isEmpty() || !spec.target().image().isEmpty();
        return membersOf(pool).stream()
                .filter(node ->
                        part.covers(node) && Pools.managerOf(node) == null && runsTarget(node) && owesItToUpgrade(node))
                .filter(node -> !pool.version().withoutSuffix().isSatisfiedBy(node.kubelet())
                        || (imageChanges && (image.isEmpty() || !image.equals(node.image()))))
                .toList();
    }

    /** Whether the node came after the upgrade's end, as from an autoscaler. */
    public boolean joinedSince(Node node) {
        return node.meta().created().isAfter(finished.endedAt());
    }

    /** A blocker that can be accepted, if some nodes were current before an upgrade in place and its record does not say which. */
    public Optional<Finding> doubt(UpgradeSpec spec) {
        UpgradeSpec.Scope scope = finished.spec().scope();
        if (finished.spec().rollingUpdate().strategy() != Strategy.IN_PLACE
                || ownPools().stream()
                        .allMatch(pool ->
                                pool.current() != null || nodesIn(pool, spec).isEmpty())) {
            return Optional.empty();
        }
        // A pool's recorded size counts nodes that have gone since, but also those that a selector left out.
        long had = poolsOf(finished).stream()
                .mapToLong(pool -> scope.selector().equals(Selector.EVERYTHING)
                        ? pool.size()
                        : membersOf(pool).stream()
                                .filter(node -> Pools.inScope(node, scope) && !joinedSince(node))
                                .count())
                .sum();
        int upgraded = finished.status().turnsStarted();
        return had <= upgraded
                ? Optional.empty()
                : Optional.of(Finding.blocker(
                        FindingCode.DOWNGRADE,
                        finished.ref(),
                        "It upgraded " + upgraded + " of " + had
                                + " nodes in place, and its record does not say which. The others, which were current before it, would go back too.",
                        "If they must stay, choose the nodes yourself with -l. " + wayBack(finished)));
    }

    public List<UpgradeStatus.Pool> ownPools() {
        return Objects.requireNonNull(finished.status().start()).ownPools();
    }

    private @Nullable Finding skew(UpgradeSpec spec, Version controlPlane) {
        return pools(spec).stream()
                .filter(pool -> VersionSkew.isTooOld(pool.version(), controlPlane))
                .findFirst()
                .map(
                        pool -> Finding.blocker(
                                FindingCode.VERSION_SKEW,
                                Ref.pool(pool.name()),
                                "It ran " + pool.version()
                                        + ", which is more than three minor versions behind the control plane, "
                                        + controlPlane + ". A control plane does not go back.",
                                "Upgrade the pool to a version that is near enough, with --accept downgrade, or to a mended image."))
                .orElse(null);
    }

    /** Only replank notes a node's image, so a machine that something else has made since may well run the upgrade's. */
    private boolean runsTarget(Node node) {
        UpgradeSpec.Target target = finished.spec().target();
        Version to = target.to();
        return (to == null || to.isSatisfiedBy(node.kubelet()))
                && (target.image().isEmpty()
                        || target.image().equals(node.image())
                        || (node.image().isEmpty() && !predatesUpgrade(node)));
    }

    private boolean owesItToUpgrade(Node node) {
        UpgradeSpec.Scope scope = finished.spec().scope();
        boolean recordedAsCurrent = ownPools().stream()
                .anyMatch(pool -> pool.current() != null && pool.current().contains(node.name()));
        if (recordedAsCurrent) {
            return false;
        }
        if (finished.spec().rollingUpdate().strategy() == Strategy.IN_PLACE) {
            return Pools.inScope(node, scope) && scope.only().covers(node);
        }
        // A replacement may lack the label by which its old node was selected.
        return !predatesUpgrade(node) && (!joinedSince(node) || Pools.inScope(node, scope));
    }

    private boolean predatesUpgrade(Node node) {
        return node.meta().created().isBefore(finished.meta().created());
    }

    private Collection<Node> membersOf(UpgradeStatus.Pool pool) {
        return view.nodesIn(new Pools(finished.spec().scope().poolLabel()), pool.name());
    }

    private static String imageFor(UpgradeStatus.Pool pool, UpgradeSpec spec) {
        return spec.controls().rollbackImage().isEmpty()
                ? pool.image()
                : spec.controls().rollbackImage();
    }

    private static List<UpgradeStatus.Pool> poolsOf(Upgrade upgrade) {
        UpgradeStatus.Start start = upgrade.status().start();
        return start == null ? List.of() : start.pools();
    }
}
