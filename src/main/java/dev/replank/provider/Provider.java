package dev.replank.provider;

import dev.replank.api.Capability;
import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.NodeConventions;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One platform, as far as it is known without asking it. An implementation has no state, and loads no SDK and seeks no
 * credentials before {@link #connect}. A platform with an API of its own implements {@link CloudProvider}.
 */
public interface Provider extends NodeConventions {
    /** As {@code --platform} spells it. Upgrades store it. */
    String name();

    /** As a message calls it. */
    default String title() {
        return name();
    }

    /** The manager whose nodes it drives when a spec includes them; null for any other provider. */
    default @Nullable Provisioner manager() {
        return null;
    }

    /** The strategy of a spec that names none, for these machines of its own. */
    Strategy defaultStrategy(List<Machine> machines);

    /** The limits of a command whose flags name none, for these machines of its own. */
    default UpgradeSpec.Timeouts defaultTimeouts(List<Machine> machines) {
        return UpgradeSpec.Timeouts.DEFAULT;
    }

    /** Whether it knows which machines are outdated when no version or image is given. */
    default boolean knowsWhatIsOutdated() {
        return false;
    }

    /** Whether its upgrade of the control plane honors {@code --addons}. */
    default boolean updatesAddOns() {
        return false;
    }

    /** Whether it honors {@code --if-reboot-required}. */
    default boolean asksMachines() {
        return false;
    }

    /** Null unless it {@linkplain #asksMachines asks machines}, and the flags tell it how. */
    default @Nullable RebootCheck rebootCheck(ProviderConfig config, Connection connection) {
        return null;
    }

    /** Throws {@link BadInput} for a spec or a flag that it cannot honor. */
    void validate(UpgradeSpec spec, ProviderConfig config, List<Machine> machines);

    /** The class that {@link #connect} returns. What the provider can do follows from the interfaces of that class. */
    Class<? extends ProviderSession> sessionType();

    /** Only a provider whose configuration takes a capability away overrides this. */
    default Set<Capability> capabilities(UpgradeSpec spec, ProviderConfig config) {
        return Dispatcher.capabilitiesOf(sessionType());
    }

    /** What a plan says where it does not connect. */
    default Inventory offlineInventory(UpgradeSpec spec, Supplier<View> nodes) {
        return Inventory.EMPTY;
    }

    /** For {@code repair}, which has no spec and no cloud's credentials. Empty where the user may not look. */
    default List<HeldMachine> heldMachines(Connection connection) {
        return List.of();
    }

    /** Throws {@link BadInput} if the context does not say which cluster is meant, naming the flag that would. */
    ProviderSession connect(ProviderContext context);

    /** For a spec with no target: the ways to choose nodes. */
    static String nothingToUpgradeTo(UpgradeSpec spec) {
        String ways = spec.rollingUpdate().strategy() == Strategy.PLATFORM
                ? "--to VERSION or --image ID; in an Upgrade, spec.to or spec.image."
                : "--to VERSION, --image ID or --replace-all; in an Upgrade, spec.to, spec.image or spec.replaceAll. To patch, give --older-than AGE or --if-reboot-required; in an Upgrade, spec.olderThan or spec.ifRebootRequired.";
        String drifted = " For the nodes that Karpenter calls drifted, give --drifted; in an Upgrade, spec.drifted.";
        return "nothing to upgrade to. Give " + ways
                + (spec.scope().include().contains(Provisioner.KARPENTER) ? drifted : "");
    }

    /** The checks of each provider that has no API to ask. */
    static void validateWithoutApi(UpgradeSpec spec, ProviderConfig config) {
        config.cloud().refuse();
        if (spec.rollingUpdate().strategy() == Strategy.PLATFORM) {
            throw new BadInput(
                    "--strategy platform starts the rolling update of EKS, GKE or Anthos, and none of them drives this cluster. Use another strategy.");
        }
        if (spec.target().equals(UpgradeSpec.Target.NONE)) {
            throw new BadInput(nothingToUpgradeTo(spec));
        }
        refuseGreenAddresses(spec);
    }

    static void refuseGreenAddresses(UpgradeSpec spec) {
        if (!spec.green().addresses().isEmpty()) {
            throw new BadInput("--green-address is for Anthos bare metal. Leave it out.");
        }
    }
}
