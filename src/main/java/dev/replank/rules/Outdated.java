package dev.replank.rules;

import dev.replank.model.Horizon;
import dev.replank.model.Lift;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.NodeGrouping;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that a request has yet to bring up to date, by pool.
 *
 * @param horizon the nodes that {@code --replace-all} means
 * @param back whether the upgrade is being rolled back, so that it is the upgraded nodes that are due
 */
public record Outdated(Request.Target target, Request.Scope scope, Horizon horizon, boolean back)
        implements NodeGrouping {
    private static final String IBM_WORKER = "ibm-cloud.kubernetes.io/worker-id";

    /** For a request that has not begun. */
    public static Outdated now(View view, Request.Target target, Request.Scope scope) {
        Horizon horizon = Horizon.NONE;
        if (target.replaceAll()) {
            horizon = Horizon.after(view.nodes().stream()
                    .sorted(Comparator.comparing((Node node) -> node.meta().created())
                            .reversed())
                    .toList());
        }
        return new Outdated(target, scope, horizon, false);
    }

    public static Outdated of(View view, Upgrade upgrade) {
        if (upgrade.progress().rollingBack()) {
            return back(upgrade);
        }
        Request request = upgrade.request();
        Progress.Start start = upgrade.progress().start();
        return start == null
                ? now(view, request.target(), request.scope())
                : new Outdated(request.target(), request.scope(), start.horizon(), false);
    }

    /**
     * What a rollback takes back. The nodes of a control plane that has moved stay with it, unless the platform is one that
     * changes a kubelet apart from the control plane's own pods.
     */
    public static Outdated back(Upgrade upgrade) {
        Request.Scope scope = upgrade.request().scope();
        Lift lift = upgrade.progress().stage().lift();
        Request.Part part =
                !(lift != null && lift.onNodes() && upgrade.request().pace().strategy() == Strategy.IN_PLACE)
                                && upgrade.progress().movesControlPlane()
                        ? Request.Part.NODES
                        : Request.Part.BOTH;
        return new Outdated(
                upgrade.request().target(),
                new Request.Scope(scope.pools(), scope.selector(), scope.poolLabel(), part, scope.roles()),
                Horizon.NONE,
                true);
    }

    @Override
    public @Nullable String groupOf(Node node) {
        return includes(node) && !Mark.SKIPPED.holdsFor(node) ? new Pools(scope.poolLabel()).groupOf(node) : null;
    }

    public boolean includes(Node node) {
        Version to = target.to();
        Ruling ruling = Ruling.on(node);
        if (back) {
            // A node that was only replaced by its like has nothing to go back to.
            return scope.only().covers(node)
                    && (Mark.DONE.holdsFor(node)
                            ? to != null || !target.image().isEmpty() || hasRevertedTemplate(node)
                            : ruling == Ruling.SURPLUS && Pools.inScope(node, scope));
        }
        boolean behind = (to != null && !to.isSatisfiedBy(node.kubelet()))
                || (target.replaceAll() && !horizon.isNew(node) && !Mark.DONE.holdsFor(node))
                || switch (ruling) {
                    case DUE, SURPLUS -> !Mark.DONE.holdsFor(node);
                    case NONE -> differsFromImage(node);
                    case CURRENT, FOLLOWS, FOREIGN -> false;
                };
        return behind
                && ruling != Ruling.FOLLOWS
                && scope.only().covers(node)
                && Pools.managerOf(node) == null
                && Pools.inScope(node, scope);
    }

    /**
     * Whether a node that the upgrade made differs from its template by now. IBM rules a worker due only when it is
     * behind, so replacing it would lead further forward. A control plane node stays, as its template may have moved its version.
     */
    private static boolean hasRevertedTemplate(Node node) {
        return Ruling.on(node) == Ruling.DUE
                && !node.isControlPlane()
                && !node.labels().containsKey(IBM_WORKER);
    }

    /** With no platform to ask, the taint shows what the driver was told. */
    private boolean differsFromImage(Node node) {
        return target.equals(Request.Target.NONE)
                ? Mark.TAINT.holdsFor(node)
                : !target.image().isEmpty() && !target.image().equals(node.image());
    }
}
