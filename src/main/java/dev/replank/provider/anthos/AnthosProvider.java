package dev.replank.provider.anthos;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.UpgradePath;
import dev.replank.kube.Machine;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Anthos, now Google Distributed Cloud, on bare metal. */
public final class AnthosProvider implements CloudProvider {
    static final String POOL_LABEL = "baremetal.cluster.gke.io/node-pool";
    static final String NAMESPACE_LABEL = "baremetal.cluster.gke.io/namespace";
    static final String LOAD_BALANCER_LABEL = "baremetal.cluster.gke.io/lbnode";

    /** A drain that runs to its usual limit, and the installation. */
    private static final Duration NODE_UPGRADE = Duration.ofMinutes(45);

    /** Maintenance mode, from release 1.29 on. Google does not say how often it repeats an eviction. */
    static final Drainer DRAINER = new Drainer(
            "anthos",
            "Anthos",
            "baremetal.cluster.gke.io/maintenance",
            new Drainer.Pace(0, 1),
            Drainer.Patience.deletesAfter(Duration.ofMinutes(20), Duration.ofSeconds(10)),
            Set.of(Drainer.Trait.REUSES_MACHINES));

    @Override
    public String name() {
        return "anthos";
    }

    @Override
    public String title() {
        return "Anthos bare metal";
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        return List.of(Strategy.BLUE_GREEN, Strategy.PLATFORM);
    }

    /** After its checks and its backup, bmctl takes the nodes of the control plane and the load balancer one by one. */
    @Override
    public UpgradeSpec.Timeouts defaultTimeouts(List<Machine> machines) {
        long nodes = machines.stream()
                .map(Machine::node)
                .filter(node -> node.isControlPlane() || carriesLoadBalancer(node))
                .count();
        UpgradeSpec.Timeouts usual = UpgradeSpec.Timeouts.DEFAULT;
        return new UpgradeSpec.Timeouts(
                usual.node(),
                usual.ready(),
                usual.drain(),
                usual.controlPlane().plus(NODE_UPGRADE.multipliedBy(nodes)));
    }

    @Override
    public boolean takesGreenAddresses() {
        return true;
    }

    @Override
    public Drainer drainer() {
        return DRAINER;
    }

    @Override
    public boolean recognizes(Machine machine) {
        return !machine.label(POOL_LABEL).isEmpty()
                || !machine.label(NAMESPACE_LABEL).isEmpty();
    }

    @Override
    public DriftStatus driftOf(Node node) {
        if (!recognizes(Machine.of(node))) {
            return DriftStatus.UNMANAGED;
        }
        return node.isControlPlane() ? DriftStatus.WITH_CONTROL_PLANE : DriftStatus.NONE;
    }

    @Override
    public void validate(UpgradeSpec spec) {
        if (!spec.target().image().isEmpty()) {
            throw new BadInput(
                    "Anthos bare metal installs no operating system, so it cannot honour --image. Leave it out.");
        }
        if (!spec.scope().roles().isEmpty()) {
            throw new BadInput("--instance-group-roles is for kops. Use --only or --pool.");
        }
        SpareMachines.check(spec.green().addresses());
    }

    @Override
    public List<String> poolLabels() {
        return List.of(POOL_LABEL);
    }

    @Override
    public boolean carriesLoadBalancer(Node node) {
        return "true".equals(node.labels().get(LOAD_BALANCER_LABEL));
    }

    @Override
    public @Nullable UpgradePath upgradePathOf(Node node) {
        int lag = AnthosRelease.lagFrom(node.kubelet());
        return recognizes(Machine.of(node))
                ? new UpgradePath(lag, "Each run needs the bmctl of its version first on the PATH.")
                : null;
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return AnthosSession.class;
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        return new AnthosSession(context);
    }
}
