package dev.replank.engine.strategy;

import dev.replank.api.Capability;
import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.ControlPlaneStatus.Step;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.engine.strategy.Gates.Check;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.VersionSkew;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes the control plane to its new version before any strategy runs: by one call to its host, or node by node. */
record ControlPlaneUpgrade(UpgradeContext context) {
    /** Null if there is nothing to do. Even if someone else upgraded the control plane, its add-ons come before the nodes. */
    @Nullable
    ControlPlaneStatus begin() {
        Version running = context.runner().controlPlane();
        boolean onNodes = context.runner().capabilities().upgradesControlPlaneOnNodes();
        // The host updates the add-ons within the control plane's call.
        if (VersionSkew.upgradesControlPlane(context.spec(), running)
                || context.spec().target().addons()) {
            return new ControlPlaneStatus(running, onNodes, Step.UPGRADING);
        }
        Version to = context.spec().target().to();
        boolean nodesFollow = to != null
                && to.sameMinor(running)
                && context.view().nodes().stream()
                        .anyMatch(node -> context.outdated().includes(node) && !to.sameMinor(node.kubelet()));
        return nodesFollow && context.runner().offers(Capability.AFTER_CONTROL_PLANE)
                ? new ControlPlaneStatus(running, onNodes, onNodes ? Step.UPGRADING : Step.ADD_ONS)
                : null;
    }

    /** If the API server never showed the new version, a resumed run makes the call again, unless the version has come meanwhile. */
    UpgradeStatus.Stage resume(UpgradeStatus.Stage stage) {
        ControlPlaneStatus state = context.status().openControlPlaneUpgrade();
        return state != null && state.step() == Step.RETURNING ? stage.with(state.at(Step.UPGRADING)) : stage;
    }

    StrategyStep next(ControlPlaneStatus state) {
        UpgradeStatus status = context.status();
        Version target = Objects.requireNonNull(context.start().version());
        return switch (state.step()) {
            case UPGRADING -> state.onNodes() ? onNodes(state, target) : hosted(state, target);
            case RETURNING -> {
                Version running = new ClusterHealth(context)
                        .awaitApiServer("upgraded", target, context.timeouts().controlPlane());
                yield running == null
                        ? new StrategyStep.Continue(status)
                        : enter(
                                status.withStart(context.start()
                                        .withVersion(VersionSkew.resolve(context.view(), target, running))),
                                state.at(Step.ADD_ONS));
            }
            case ADD_ONS, DONE -> {
                Call hook = new Call.AfterControlPlane(
                        context.callId(Capability.AFTER_CONTROL_PLANE),
                        context.timeouts().node(),
                        target);
                yield context.calls().awaitHook(hook, "")
                        ? enter(status.withStage(status.stage().clearedFor("")), state.at(Step.DONE))
                        : new StrategyStep.Continue(status);
            }
        };
    }

    private StrategyStep hosted(ControlPlaneStatus state, Version target) {
        Call call = new Call.UpgradeControlPlane(
                context.callId(Capability.UPGRADE_CONTROL_PLANE),
                context.timeouts().controlPlane(),
                target);
        // On a cloud, one API server at the new version does not mean that the cloud's operation has ended well.
        boolean alreadyThere = !target.isNewerThan(context.runner().controlPlane())
                && !context.view().hasDriftStatus()
                && !context.spec().target().addons();
        return alreadyThere || context.calls().result(call) != null
                ? enter(context.status(), state.at(Step.RETURNING))
                : new StrategyStep.Request(call, List.of(Check.API_SERVER_READY));
    }

    private StrategyStep onNodes(ControlPlaneStatus state, Version target) {
        Collection<Node> nodes = ControlPlanes.nodes(context.view());
        Version first = nodes.stream()
                .map(Node::kubelet)
                .filter(target::sameMinor)
                .findFirst()
                .orElse(target);
        if (context.open().isEmpty() && !target.hasPatch() && first.hasPatch()) {
            // The first node to be upgraded settles which patch release the others get.
            return new StrategyStep.Continue(
                    context.status().withStart(context.start().withVersion(first.withoutSuffix())));
        }
        // A control plane node that was skipped is still outdated, and so holds the workers back.
        return context.open().isEmpty() && nodes.stream().noneMatch(context.outdated()::includes)
                ? enter(context.status(), state.at(Step.RETURNING))
                : new RollingStrategy(context).next();
    }

    private static StrategyStep enter(UpgradeStatus status, ControlPlaneStatus state) {
        return new StrategyStep.Continue(status.withStage(status.stage().with(state)));
    }
}
