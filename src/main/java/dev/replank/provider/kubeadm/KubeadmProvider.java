package dev.replank.provider.kubeadm;

import dev.replank.api.Capability;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.provider.Inventory;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.RebootCheck;
import dev.replank.provider.support.Ssh;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.OutdatedNodes;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Upgrades machines in place over ssh, with kubeadm and their package manager. */
public final class KubeadmProvider implements Provider {
    public static final String NAME = "kubeadm";
    private static final int NODES_NAMED = 3;

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Strategy defaultStrategy(List<Machine> machines) {
        return Strategy.IN_PLACE;
    }

    @Override
    public void validate(UpgradeSpec spec, ProviderConfig config, List<Machine> machines) {
        Provider.validateWithoutApi(spec, config);
        // Building these checks the flags for ssh and for kubeadm.
        Ssh.of(config.ssh());
        KubeadmScripts.of(spec, config);
        Version to = spec.target().to();
        if (spec.rollingUpdate().strategy() != Strategy.IN_PLACE) {
            throw new BadInput("--platform kubeadm makes no machines, so the strategy cannot be "
                    + spec.rollingUpdate().strategy() + ". Use --strategy in-place, or --hooks DIR alone.");
        }
        if (!spec.target().image().isEmpty() || !spec.controls().rollbackImage().isEmpty()) {
            throw new BadInput(
                    "--platform kubeadm installs packages, not images. Use --to VERSION, or --replace-all --reboot.");
        }
        if (spec.target().replaceAll() && !config.reboot()) {
            throw new BadInput("--replace-all would drain each node and leave it as it is. Add --reboot.");
        }
        if (!spec.target().olderThan().isZero() && !config.reboot()) {
            throw new BadInput("--older-than would drain each old node and leave it as it is. Add --reboot.");
        }
        if (to != null && !to.suffix().isEmpty()) {
            throw new BadInput("--platform kubeadm installs only plain releases. Use --to " + to.withoutSuffix() + ".");
        }
    }

    @Override
    public boolean asksMachines() {
        return true;
    }

    @Override
    public RebootCheck rebootCheck(ProviderConfig config, Connection connection) {
        NodeShell shell = new NodeShell(Ssh.of(config.ssh()).in(connection), new KubeadmArgs(config.kubeadmArgs()));
        return (node, pool) -> {
            if (!runsLinux(node)) {
                throw ProviderError.terminal("it does not run Linux");
            }
            return shell.needsReboot(node.name());
        };
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return KubeadmSession.class;
    }

    /** With no version to install, it only reboots. */
    @Override
    public Set<Capability> capabilities(UpgradeSpec spec, ProviderConfig config) {
        return spec.target().to() == null ? Set.of(Capability.UPGRADE_NODE) : Provider.super.capabilities(spec, config);
    }

    @Override
    public Inventory offlineInventory(UpgradeSpec spec, Supplier<View> nodes) {
        if (outdatedLinuxNodes(nodes.get(), spec).isEmpty() || spec.target().to() == null) {
            return Inventory.EMPTY;
        }
        String message = (spec.target().ifRebootRequired()
                        ? "A plan asks a node only about its reboot"
                        : "A plan logs in to no node")
                + ", so it cannot see hand edits that kubeadm would overwrite, or faults of the package repository and of etcd's version.";
        String fix = "replank upgrade looks for them before it asks, and before it changes anything.";
        return Inventory.of(List.of(Finding.warning(FindingCode.NOT_CHECKED, Ref.PLATFORM, message, fix)));
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        return new KubeadmSession(Ssh.of(context.config().ssh()).in(context.connection()), context);
    }

    /** Throws {@link BadInput} if an outdated node does not run Linux. */
    static List<Node> outdatedLinuxNodes(View view, UpgradeSpec spec) {
        OutdatedNodes rule = OutdatedNodes.now(view, spec.target(), spec.scope());
        List<Node> outdated = view.nodes().stream().filter(rule::includes).toList();
        List<String> others = outdated.stream()
                .filter(node -> !runsLinux(node))
                .map(Node::name)
                .toList();
        if (!others.isEmpty()) {
            throw new BadInput("--platform kubeadm upgrades only Linux nodes, and so not "
                    + Words.some(others, NODES_NAMED) + ". Leave them out with -l kubernetes.io/os=linux.");
        }
        return outdated;
    }

    private static boolean runsLinux(Node node) {
        return "linux".equals(node.labels().getOrDefault("kubernetes.io/os", "linux"));
    }
}
