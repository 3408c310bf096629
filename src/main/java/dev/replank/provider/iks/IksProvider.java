package dev.replank.provider.iks;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.UpgradePath;
import dev.replank.cluster.Version;
import dev.replank.kube.Machine;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** IBM Cloud Kubernetes Service: workers are replaced by surge on VPC, and reimaged in place on classic infrastructure. */
public final class IksProvider implements CloudProvider {
    static final String WORKER_ID = "ibm-cloud.kubernetes.io/worker-id";
    static final String INFRASTRUCTURE = "ibm-cloud.kubernetes.io/iaas-provider";
    private static final String CLASSIC = "softlayer";

    /** Satellite's hosts have the same labels, but IBM cannot make another. */
    private static final Set<String> DRIVEN = Set.of(CLASSIC, "gc", "g2");

    @Override
    public String name() {
        return "iks";
    }

    @Override
    public String title() {
        return "IBM Cloud";
    }

    @Override
    public boolean recognizes(Machine machine) {
        return !machine.label(WORKER_ID).isEmpty() && DRIVEN.contains(machine.label(INFRASTRUCTURE));
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        boolean classic = machines.stream()
                .anyMatch(machine -> machine.label(INFRASTRUCTURE).equals(CLASSIC));
        return List.of(classic ? Strategy.IN_PLACE : Strategy.SURGE);
    }

    /** IBM's Terraform provider waits as long for workers. */
    @Override
    public UpgradeSpec.Timeouts defaultTimeouts(List<Machine> machines) {
        UpgradeSpec.Timeouts usual = UpgradeSpec.Timeouts.DEFAULT;
        return new UpgradeSpec.Timeouts(Duration.ofMinutes(90), usual.ready(), usual.drain(), usual.controlPlane());
    }

    @Override
    public boolean knowsWhatIsOutdated() {
        return true;
    }

    @Override
    public void validate(UpgradeSpec spec) {
        if (!spec.target().image().isEmpty() || !spec.controls().rollbackImage().isEmpty()) {
            throw new BadInput(
                    "IBM Cloud chooses its workers' image. Leave out --image and --to-image; with no --to, workers get the latest fix pack.");
        }
        if (spec.rollingUpdate().strategy() == Strategy.SURGE
                && !spec.scope().poolLabel().isEmpty()) {
            throw new BadInput(
                    "IBM Cloud adds workers by its own pools. Leave out --pool-label, and choose nodes with -l.");
        }
        Version to = spec.target().to();
        if (to != null && !to.suffix().isEmpty() && !to.suffix().equals("+IKS")) {
            throw new BadInput("no kubelet of IBM Cloud reports " + to + ". Use --to " + to.majorMinor() + ".");
        }
    }

    @Override
    public List<String> poolLabels() {
        return List.of("ibm-cloud.kubernetes.io/worker-pool-name");
    }

    /** IBM calls a worker outdated only when it is behind the latest fix pack. */
    @Override
    public boolean onlyMovesForward(Node node) {
        return node.labels().containsKey(WORKER_ID);
    }

    @Override
    public @Nullable UpgradePath upgradePathOf(Node node) {
        return recognizes(Machine.of(node)) ? new UpgradePath(IksPreflight.MAX_SKEW, "") : null;
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return IksSession.class;
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        String flag = context.config().cloud().cluster();
        String id =
                IksDiscovery.of(flag, context.machines(), context.connection().kubeconfigContext());
        return new IksSession(new IksApi(id, context.environment()), context);
    }
}
