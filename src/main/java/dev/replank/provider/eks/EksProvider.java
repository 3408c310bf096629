package dev.replank.provider.eks;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Node;
import dev.replank.cluster.UpgradePath;
import dev.replank.cluster.Version;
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

/** Amazon EKS and its managed node groups. */
public final class EksProvider implements CloudProvider {
    static final String GROUP_LABEL = "eks.amazonaws.com/nodegroup";

    private static final String COMPUTE_TYPE = "eks.amazonaws.com/compute-type";

    private static final List<String> RESERVED_LABELS = List.of("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/");

    /** From the user guide's page on managed node updates. AWS documents 20 tries within the 15 minutes. */
    static final Drainer DRAINER = new Drainer(
            "eks",
            "EKS",
            GROUP_LABEL,
            new Drainer.Pace(IntOrPercent.of(2), IntOrPercent.of(1), Duration.ofMinutes(1)),
            Drainer.Patience.givesUpAfter(Duration.ofMinutes(15), Duration.ofSeconds(45)),
            Set.of(Drainer.Trait.SCALES_IN, Drainer.Trait.SURGES_BY_ZONE, Drainer.Trait.CORDONS_ALL));

    @Override
    public String name() {
        return "eks";
    }

    @Override
    public String title() {
        return "EKS";
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        return List.of(Strategy.BLUE_GREEN, Strategy.PLATFORM);
    }

    @Override
    public Drainer drainer() {
        return DRAINER;
    }

    @Override
    public boolean recognizes(Machine machine) {
        return !machine.label(GROUP_LABEL).isEmpty();
    }

    /** Auto Mode's nodes and Fargate's have the label. Whether any other machine of AWS is in EKS, only EKS can say. */
    @Override
    public boolean mayHostControlPlaneOf(Machine machine) {
        return !machine.label(COMPUTE_TYPE).isEmpty() || machine.providerId().startsWith("aws://");
    }

    @Override
    public boolean updatesAddOns() {
        return true;
    }

    @Override
    public void validate(UpgradeSpec spec) {
        Version to = spec.target().to();
        if (to != null && to.hasPatch()) {
            throw new BadInput("EKS chooses the patch itself. Use --to " + to.majorMinor()
                    + ", and name a release with --image if the nodes need a certain one.");
        }
        if (spec.target().addons() && to == null) {
            throw new BadInput(
                    "--addons needs --to, the version of Kubernetes that the add-ons are for. It may be the one that the control plane runs.");
        }
        if (spec.target().addons() && spec.scope().only() == UpgradeSpec.Part.NODES) {
            throw new BadInput(
                    "add-ons go with the control plane, which --only nodes leaves alone. Leave out --addons or --only.");
        }
        EksImage.parse(spec.target().image());
        for (String key : spec.green().labels().keySet()) {
            if (RESERVED_LABELS.stream().anyMatch(key::startsWith)) {
                throw new BadInput("EKS keeps the label " + key + " for itself. Give --green-label another.");
            }
        }
    }

    @Override
    public List<String> poolLabels() {
        return List.of(GROUP_LABEL, GroupLabels.EKSCTL_NAME);
    }

    @Override
    public @Nullable String unlabeledPoolOf(Node node) {
        return managerOf(node) == null ? null : "fargate";
    }

    @Override
    public @Nullable String managerOf(Node node) {
        return "fargate".equals(node.labels().get(COMPUTE_TYPE)) ? "Fargate" : null;
    }

    @Override
    public @Nullable String imageOf(Node node) {
        return node.labels().get("eks.amazonaws.com/nodegroup-image");
    }

    /** EKS may refuse to move the control plane while a group is behind it. */
    @Override
    public @Nullable UpgradePath upgradePathOf(Node node) {
        return recognizes(Machine.of(node)) ? new UpgradePath(1, "Update the add-ons after each run.") : null;
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return EksSession.class;
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        return EksSession.open(context);
    }
}
