package dev.replank.provider;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.kube.Machine;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A platform with an API of its own. It is detected from the nodes, and gives each a {@link DriftStatus}. */
public interface CloudProvider extends Provider {
    /** Whether it can drive this machine, by its labels or its provider id. */
    boolean recognizes(Machine machine);

    /** Whether this machine shows that the cluster is one of this platform's, where no flag names the platform. */
    default boolean isDetectedBy(Machine machine) {
        return recognizes(machine);
    }

    /** Whether a cluster with this machine, and none that it recognizes, may still have its control plane here. Detection does not ask. */
    default boolean mayHostControlPlaneOf(Machine machine) {
        return false;
    }

    /** What the labels alone say: {@link DriftStatus#UNMANAGED}, {@link DriftStatus#WITH_CONTROL_PLANE} or {@link DriftStatus#NONE}. */
    default DriftStatus driftOf(Node node) {
        return recognizes(Machine.of(node)) ? DriftStatus.NONE : DriftStatus.UNMANAGED;
    }

    /** How its own update drains a pool that has the usual settings; null if it has no such update. */
    default @Nullable Drainer drainer() {
        return null;
    }

    /** The strategies that it supports for these machines of its own, the default first. */
    List<Strategy> strategies(List<Machine> machines);

    /** Whether the user names a green pool's machines, with {@code --green-address}. */
    default boolean takesGreenAddresses() {
        return false;
    }

    /** Throws {@link BadInput} for what only this platform cannot honor. The strategy is one that it supports. */
    void validate(UpgradeSpec spec);

    @Override
    default Strategy defaultStrategy(List<Machine> machines) {
        return strategies(machines).get(0);
    }

    @Override
    default void validate(UpgradeSpec spec, ProviderConfig config, List<Machine> machines) {
        List<Strategy> supported = strategies(machines);
        Strategy strategy = spec.rollingUpdate().strategy();
        if (!supported.contains(strategy)) {
            throw new BadInput(title() + " cannot upgrade these nodes by the strategy " + strategy + ". Use "
                    + supported.stream().map(Strategy::toString).collect(Collectors.joining(" or "))
                    + ", or drive the machines with --hooks.");
        }
        config.refuseKubeadmArgs();
        if (config.reboot()) {
            throw new BadInput("--reboot is for --platform kubeadm. Leave it out.");
        }
        if (!spec.isRolling() && !spec.scope().poolLabel().isEmpty()) {
            throw new BadInput(title() + " names its own pools. Leave out --pool-label.");
        }
        if (!takesGreenAddresses()) {
            Provider.refuseGreenAddresses(spec);
        }
        validate(spec);
    }
}
