package dev.replank.provider.karpenter;

import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Taint;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.HeldMachine;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The NodePools of Karpenter, on any cloud. EKS Auto Mode runs Karpenter too. */
public final class KarpenterProvider implements CloudProvider {
    public static final String NAME = "karpenter";

    public static final Drainer DRAINER = new Drainer(
            "karpenter",
            "Karpenter",
            Taint.DISRUPTED,
            new Drainer.Pace(new IntOrPercent(10, true), IntOrPercent.of(0), Duration.ZERO),
            Drainer.Patience.endless(Duration.ofSeconds(10)),
            Set.of(Drainer.Trait.AVOIDS_SHUT_BUDGETS));

    static final String POOL_LABEL = Labels.KARPENTER_POOL;

    /** Whether Karpenter made the node. */
    public static boolean owns(Node node) {
        return node.labels().containsKey(POOL_LABEL);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String title() {
        return DRAINER.title();
    }

    @Override
    public Provisioner manager() {
        return Provisioner.KARPENTER;
    }

    @Override
    public boolean recognizes(Machine machine) {
        return owns(machine.node());
    }

    /** Karpenter has no control plane, and its nodes are left to it unless the user asks for them. */
    @Override
    public boolean isDetectedBy(Machine machine) {
        return false;
    }

    @Override
    public List<String> poolLabels() {
        return List.of(POOL_LABEL);
    }

    @Override
    public @Nullable String managerOf(Node node) {
        return owns(node) ? title() : null;
    }

    /** A NodeClaim gets the image that its node class resolves to now. */
    @Override
    public boolean onlyMovesForward(Node node) {
        return owns(node);
    }

    @Override
    public Drainer drainer() {
        return DRAINER;
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        return List.of(Strategy.SURGE);
    }

    @Override
    public void validate(UpgradeSpec spec) {
        if (!spec.target().image().isEmpty() || !spec.controls().rollbackImage().isEmpty()) {
            throw new BadInput(
                    "Karpenter takes the image from the NodePool's node class. Set the image there, and give --drifted in place of --image.");
        }
        if (spec.rollingUpdate().maxUnavailable().value() > 0) {
            throw new BadInput(
                    "Karpenter would launch nodes of its own for the pods of a node that goes before its replacement has come. Leave out --max-unavailable, and use --max-surge to go faster.");
        }
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return KarpenterSession.class;
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        return new KarpenterSession(context);
    }

    @Override
    public List<HeldMachine> heldMachines(Connection connection) {
        KarpenterApi api = new KarpenterApi(connection);
        return HeldClaim.among(api, api.claimsIfReadable());
    }
}
