package dev.replank.upgrade.providers;

import dev.replank.api.Capability;
import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Lister;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.DueSurvey;
import dev.replank.provider.OtherPlatforms;
import dev.replank.provider.PlatformRecord;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.hooks.Hooks;
import dev.replank.provider.hooks.HooksProvider;
import dev.replank.provider.kubeadm.KubeadmArgs;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.LateRollback;
import dev.replank.rules.Pools;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Whether a request suits the cluster's providers, as far as that shows without asking a platform.
 *
 * @param connection null for a dump
 */
record ProviderChecks(
        ProviderRoutes routes,
        ProviderConfig config,
        @Nullable Connection connection,
        Supplier<View> nodes) {
    /** Throws {@link BadInput} for what a provider cannot do. */
    void validate(UpgradeSpec spec) {
        Provider main = routes.main();
        if (spec.target().isLateRollback() && connection != null) {
            requireWayBack(spec, connection);
        }
        if (spec.target().addons() && !main.updatesAddOns()) {
            throw new BadInput(
                    "--addons updates the add-ons of EKS, and this cluster's platform is " + main.title()
                            + ". Give --platform eks if it is on EKS. Otherwise leave --addons out, and update add-ons in the hook after-control-plane.");
        }
        if (spec.target().ifRebootRequired() && routes.named().stream().noneMatch(Provider::asksMachines)) {
            throw DueSurvey.cannotAsk(
                    "this cluster's platform is " + main.title(), "Use --older-than, or --image for a newer image.");
        }
        if (spec.rollingUpdate().strategy() == Strategy.PLATFORM) {
            refuseIfBetterByFollow(spec);
        }
        if (main.manager() != null && !spec.scope().include().contains(main.manager())) {
            throw new BadInput("the platform is " + main.name()
                    + ", so the request must include its nodes. Set spec.include to [" + main.manager() + "].");
        }
        if (spec.target().drifted() && !spec.scope().include().contains(Provisioner.KARPENTER)) {
            throw new BadInput(
                    "--drifted takes the nodes that Karpenter calls drifted. Give --platform karpenter or --include karpenter; in an Upgrade, spec.include.");
        }
        if (spec.target().drifted() && connection == null && !routes.machines().isEmpty()) {
            throw new BadInput(
                    "a dump does not say which nodes Karpenter calls drifted. Plan against the cluster itself, or give --replace-all in place of --drifted.");
        }
        for (Provider provider : routes.included(spec).values()) {
            if (provider instanceof CloudProvider cloud) {
                cloud.validate(spec.forIncluded());
            }
        }
        for (Provider provider : routes.named()) {
            provider.validate(spec, config, routes.machinesOf(provider));
            if (spec.target().equals(UpgradeSpec.Target.NONE) && !provider.knowsWhatIsOutdated()) {
                throw new BadInput(Provider.nothingToUpgradeTo(spec) + " "
                        + (connection == null ? Invocation.NONE : connection.invocation()).available()
                        + " lists the versions.");
            }
        }
        if (hookGates().stream().anyMatch(gate -> gate != Capability.AFTER_CONTROL_PLANE)
                && spec.rollingUpdate().strategy() == Strategy.PLATFORM) {
            throw new BadInput(
                    "--strategy platform drains no node itself, so it cannot run the hooks before-drain, after-drain or check. Use --strategy blue-green.");
        }
    }

    /** Where hooks are assumed only for want of a provider, the pools that AKS or Cluster API would upgrade. */
    List<Finding> betterByFollow(UpgradeSpec spec) {
        if (!(routes.main() instanceof HooksProvider) || config.hooks() != null) {
            return List.of();
        }
        List<Node> own = routes.machines().stream()
                .map(Machine::node)
                .filter(node ->
                        !routes.byPool().containsKey(new Pools(spec.scope().poolLabel()).groupOf(node)))
                .toList();
        return OtherPlatforms.betterByFollow(
                own, spec, connection == null ? nodes.get().invocation() : connection.invocation());
    }

    void refuseIfBetterByFollow(UpgradeSpec spec) {
        for (Finding first : betterByFollow(spec)) {
            throw new BadInput("replank cannot upgrade pool " + first.object().name() + " itself. " + first.message()
                    + " " + first.fix());
        }
    }

    /** A manifest has the resource's defaults on every platform, where a command gets the platform's. */
    List<Finding> shortLimits(UpgradeSpec spec, UpgradeSpec.Timeouts ofPlatform) {
        Map<String, Function<UpgradeSpec.Timeouts, Duration>> limits = Map.of(
                "nodeTimeout", UpgradeSpec.Timeouts::node, "controlPlaneTimeout", UpgradeSpec.Timeouts::controlPlane);
        List<Finding> found = new ArrayList<>();
        limits.forEach((field, limit) -> {
            Duration given = limit.apply(spec.timeouts());
            Duration needed = limit.apply(ofPlatform);
            if (given.equals(limit.apply(UpgradeSpec.Timeouts.DEFAULT)) && !given.equals(needed)) {
                found.add(Finding.warning(
                        FindingCode.PLATFORM_RISK,
                        new Ref("Limit", "", field),
                        "It is " + Durations.format(given) + ", and "
                                + routes.main().title() + " may take longer, which would halt the run.",
                        "Set it to " + Durations.format(needed) + "."));
            }
        });
        return found;
    }

    PlatformRecord recordOfRun() {
        return new PlatformRecord(
                routes.main().name(),
                routes.byPool().entrySet().stream()
                        .map(each -> each.getKey() + "=" + each.getValue().name())
                        .toList(),
                hookGates().stream().map(Words::of).sorted().toList(),
                new KubeadmArgs(config.kubeadmArgs()).namesForEveryNode());
    }

    /** Only hooks and kubeadm give a node whatever version and image they are asked for. */
    private void requireWayBack(UpgradeSpec spec, Connection live) {
        LateRollback rollback = LateRollback.askedBy(new Lister(live).read(Set.of(), Set.of(Kind.UPGRADE)), spec);
        if (rollback == null) {
            return;
        }
        for (UpgradeStatus.Pool pool : rollback.ownPools()) {
            if (routes.byPool().getOrDefault(pool.name(), routes.main()) instanceof CloudProvider cloud) {
                throw new BadInput(
                        rollback.finished().ref() + " cannot be rolled back, as " + cloud.title()
                                + " makes the machines of pool " + pool.name()
                                + " only as it is set up now. Before it, " + LateRollback.whatRan(rollback.finished())
                                + ". If the pool has a template, put the old image back there and upgrade again. Never lower the cluster's version.");
            }
        }
        recordOfRun().requireAbleToTakeBack(live, rollback.finished());
    }

    private Set<Capability> hookGates() {
        if (config.hooks() == null) {
            return Set.of();
        }
        Hooks hooks = new Hooks(config.hooks());
        hooks.require(Set.of());
        return hooks.gates();
    }
}
