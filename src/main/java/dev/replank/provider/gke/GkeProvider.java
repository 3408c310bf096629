package dev.replank.provider.gke;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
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

/** Google Kubernetes Engine. */
public final class GkeProvider implements CloudProvider {
    static final String POOL_LABEL = "cloud.google.com/gke-nodepool";
    static final String AUTOPILOT_PREFIX = "gk3-";

    /** A surge upgrade. Google does not say how often it repeats an eviction. */
    static final Drainer DRAINER = new Drainer(
            "gke",
            "GKE",
            "",
            new Drainer.Pace(1, 0),
            Drainer.Patience.deletesAfter(Duration.ofHours(1), Duration.ofSeconds(10)),
            Set.of());

    @Override
    public String name() {
        return "gke";
    }

    @Override
    public String title() {
        return "GKE";
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        return List.of(Strategy.BLUE_GREEN, Strategy.PLATFORM);
    }

    @Override
    public Drainer drainer() {
        return DRAINER;
    }

    /** Anthos' nodes carry the pool label too, on bare metal and elsewhere. */
    @Override
    public boolean recognizes(Machine machine) {
        return !machine.label(POOL_LABEL).isEmpty()
                && machine.node().labels().keySet().stream()
                        .noneMatch(key -> key.startsWith("baremetal.cluster.gke.io/"))
                && (machine.providerId().isEmpty() || machine.providerId().startsWith("gce://"));
    }

    @Override
    public void validate(UpgradeSpec spec) {
        if (!spec.target().image().isEmpty()) {
            throw new BadInput(
                    "on GKE the version decides the image. Leave out --image, and give a version with --to.");
        }
        String green = spec.green().pool();
        if (!green.isEmpty() && !GkePool.isValidName(green)) {
            throw new BadInput("--green cannot be \"" + green + "\". " + GkePool.NAME_RULE);
        }
    }

    @Override
    public List<String> poolLabels() {
        return List.of(POOL_LABEL);
    }

    @Override
    public @Nullable String managerOf(Node node) {
        return node.name().startsWith(AUTOPILOT_PREFIX) && node.labels().containsKey(POOL_LABEL) ? "Autopilot" : null;
    }

    @Override
    public @Nullable UpgradePath upgradePathOf(Node node) {
        return recognizes(Machine.of(node)) ? new UpgradePath(GkeVersions.MAX_SKEW, "") : null;
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return GkeSession.class;
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        return new GkeSession(
                new GoogleLogin(context.environment()), context.connection().kubeconfigContext(), context);
    }

    static List<Machine> machinesOf(ProviderContext context, String pool) {
        return context.listMachines(POOL_LABEL, pool).stream()
                .filter(new GkeProvider()::recognizes)
                .toList();
    }
}
