package dev.replank.provider.kubeadm;

import dev.replank.api.DueNodes;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Call;
import dev.replank.kube.Lister;
import dev.replank.kube.client.Connection;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.Inventory;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.ProviderSession.InPlaceUpgrader;
import dev.replank.provider.ProviderSession.NodePreparer;
import dev.replank.provider.support.ProcessRun;
import dev.replank.provider.support.Ssh;
import dev.replank.rules.LateRollback;
import dev.replank.rules.Pools;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs kubeadm and the package manager on each node, in the order that kubeadm's manual gives. */
final class KubeadmSession implements NodePreparer, InPlaceUpgrader {
    private final NodeShell shell;
    private final KubeadmScripts scripts;
    private final ProviderContext context;
    private final DueNodes due;
    private @Nullable KubeadmPreflight preflight;

    KubeadmSession(Ssh ssh, ProviderContext context) {
        this.scripts = KubeadmScripts.of(context.spec(), context.config());
        this.shell = new NodeShell(ssh, scripts.args());
        this.context = context;
        this.due = context.spec().target().patches() ? context.cluster().due() : DueNodes.NONE;
    }

    /** Visits each outdated node, and changes nothing. */
    @Override
    public Inventory inventory() {
        Connection connection = context.connection();
        Store view = new Lister(connection).read(Set.of(Kind.NODE), Set.of(Kind.UPGRADE));
        view.setDue(due);
        Pools pools = new Pools(context.spec().scope().poolLabel());
        // A node that is down must not keep an unfinished upgrade from being settled.
        boolean begun = view.unfinishedUpgrade().filter(Upgrade::hasBegun).isPresent();
        LateRollback rollback = LateRollback.askedBy(view, context.spec());
        List<Node> outdated = rollback != null
                ? rollback.nodes(context.spec())
                : KubeadmProvider.outdatedLinuxNodes(view, context.spec());
        List<Node> nodes = outdated.stream()
                .filter(node -> !begun && context.drivesPool().test(pools.groupOf(node)))
                .toList();
        Version to = context.spec().target().to();
        preflight = to != null && rollback == null && !nodes.isEmpty()
                ? KubeadmPreflight.ofUpgrade(shell, nodes, connection, to)
                : KubeadmPreflight.ofTools(shell, nodes);
        return Inventory.of(preflight.findings());
    }

    @Override
    public void requireAbleToRun() {
        Objects.requireNonNull(preflight).requireReachable();
    }

    @Override
    public void prepareNode(Call.PrepareNode call, CallDeadline deadline) throws InterruptedException {
        boolean patchKnown = call.version().hasPatch();
        install(call, NodeScript.beforeDrain(call.upgradesControlPlane(), patchKnown), deadline);
    }

    @Override
    public void upgradeNode(Call.UpgradeNode call, CallDeadline deadline) throws InterruptedException {
        boolean reboots = scripts.forNode(call.node(), due).reboots();
        if (scripts.installs()) {
            install(call, NodeScript.afterDrain(call.version().hasPatch(), !reboots), deadline);
        }
        if (reboots) {
            // A rollback may repeat the request's id, with another version.
            String request = call.id() + "-" + NodeScript.patchOf(call.version());
            requireSuccess(call, shell.reboot(call.node(), request, deadline));
        }
    }

    private void install(Call.OnNode call, NodeScript script, CallDeadline deadline) throws InterruptedException {
        if (call.version().equals(Version.UNKNOWN)) {
            throw ProviderError.terminal("kubeadm cannot do that at version " + call.version());
        }
        requireSuccess(call, shell.run(call.node(), script, call.version(), deadline));
    }

    private static void requireSuccess(Call.OnNode call, ProcessRun run) {
        if (!run.failure().isEmpty()) {
            boolean goesOn = run.wasEnded() || run.exitCode() == Ssh.NO_CONNECTION;
            String hint = (goesOn ? "what had begun on the node goes on; " : "") + "its log is /var/lib/replank/log";
            throw ProviderError.terminal(
                    "ssh to " + call.node() + " " + run.failure() + " (" + hint + ")", run.output());
        }
    }
}
