package dev.replank.cli;

import dev.replank.engine.Driver;
import dev.replank.kube.Connection;
import dev.replank.kube.Notes;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.platform.Nobody;
import dev.replank.platform.Platform;
import dev.replank.platform.PlatformRecord;
import dev.replank.platform.Recorded;
import dev.replank.platform.hooks.Hooks;
import dev.replank.platform.kubeadm.Kubeadm;
import dev.replank.platform.kubeadm.Preflight;
import dev.replank.rules.Outdated;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The user's own means: hooks, kubeadm over SSH, or nobody. */
final class OwnMaker implements Maker {
    private final PlatformName name;
    private final PlatformOptions flags;
    private final @Nullable Connection connection;
    private final Supplier<View> nodes;
    private @Nullable Preflight preflight;

    /** The connection is null if there is no cluster, and so no run. */
    OwnMaker(PlatformName name, PlatformOptions flags, @Nullable Connection connection, Supplier<View> nodes) {
        this.name = name;
        this.flags = flags;
        this.connection = connection;
        this.nodes = nodes;
    }

    @Override
    public PlatformName name() {
        return name;
    }

    @Override
    public RequestOptions.Defaults defaults() {
        return new RequestOptions.Defaults(
                name == PlatformName.KUBEADM
                        ? Strategy.IN_PLACE
                        : name == PlatformName.NONE ? Strategy.BLUE_GREEN : Strategy.SURGE,
                true);
    }

    @Override
    public void check(Request request) {
        flags.refuseCloudFlags();
        if (name != PlatformName.KUBEADM) {
            flags.refuseKubeadmArgs();
        }
        if (request.pace().strategy() == Strategy.PLATFORM) {
            throw new BadInput(
                    "--strategy platform starts the rolling update of EKS, GKE or Anthos, and none of them drives this cluster. Use another strategy.");
        }
        if (request.target().equals(Request.Target.NONE)) {
            throw new BadInput(
                    "nothing to upgrade to. Give --to VERSION, --image ID or --replace-all; in an Upgrade, spec.to, spec.image or spec.replaceAll.");
        }
        if (!request.green().addresses().isEmpty()) {
            throw new BadInput("--green-address is for Anthos bare metal. Leave it out.");
        }
        find(request);
    }

    /** With no hooks, it is assumed that someone can do what is needed. */
    @Override
    public Advice consult(Request request, boolean optional) {
        Platform platform = find(request);
        Advice advice = Advice.of(platform == null ? Driver.ASSUMED : platform.verbs());
        if (name != PlatformName.KUBEADM) {
            return advice;
        }
        if (!optional) {
            return new Advice("", advice.verbs(), preflight(request).findings(), List.of());
        }
        List<Node> due = due(nodes.get(), request);
        Kubeadm.requireLinux(due);
        return request.target().to() == null || due.isEmpty()
                ? advice
                : advice.with(Finding.warning(
                        Code.NOT_CHECKED,
                        Ref.PLATFORM,
                        "A plan logs in to no node, so it cannot see hand edits that kubeadm would overwrite.",
                        "replank upgrade looks for them before it asks, and before it changes anything."));
    }

    @Override
    public Platform open(Request request) {
        check(request);
        PlatformRecord record = flags.record(name);
        boolean rollback = request.steering().rollback();
        record.requireAbleToCarryOn(Objects.requireNonNull(connection), rollback);
        return new Recorded(connect(request, connection), record, connection, new Notes(connection), rollback);
    }

    private Platform connect(Request request, Connection cluster) {
        if (name == PlatformName.KUBEADM) {
            preflight(request).requireReachable();
            return flags.gated(flags.kubeadm(flags.ssh.ssh().in(cluster), request));
        }
        Platform found = find(request);
        if (found == null) {
            throw new BadInput(
                    "replank does not know how to make this cluster's machines. Give --hooks DIR or --platform NAME.");
        }
        return found;
    }

    /** The plan and the run share one visit to the nodes. */
    private Preflight preflight(Request request) {
        if (preflight == null) {
            View view = nodes.get();
            List<Node> due = due(view, request);
            Kubeadm.requireLinux(due);
            // A node that is down must not keep an unfinished upgrade from being settled.
            boolean begun = view.unfinishedUpgrade().filter(Upgrade::hasBegun).isPresent();
            Connection cluster = Objects.requireNonNull(connection);
            preflight = flags.kubeadm(flags.ssh.ssh().in(cluster), request).look(begun ? List.of() : due, cluster);
        }
        return preflight;
    }

    private @Nullable Platform find(Request request) {
        if (name == PlatformName.KUBEADM) {
            return flags.gated(flags.kubeadm(request));
        }
        if (name == PlatformName.HOOKS) {
            return hooks(request);
        }
        if (!request.isBlueGreen() || flags.reboot) {
            throw new BadInput(
                    "--platform none changes no machine, so it only moves pods to a pool that exists. Use --strategy blue-green.");
        }
        return flags.gated(new Nobody());
    }

    private @Nullable Platform hooks(Request request) {
        if (flags.reboot) {
            throw new BadInput("--reboot is for --platform kubeadm. With hooks, let upgrade-node reboot the machine.");
        }
        if (flags.hooks == null) {
            return null;
        }
        if (request.target().image().equals("latest")) {
            throw new BadInput("hooks cannot say which image is the latest. Give --image its id.");
        }
        Hooks found = new Hooks(flags.hooks);
        boolean hosted = request.scope().only() == Request.Part.CONTROL_PLANE
                && found.verbs().contains(Verb.UPGRADE_CONTROL_PLANE);
        found.require(
                switch (request.pace().strategy()) {
                    case IN_PLACE -> Set.of(Verb.UPGRADE_NODE);
                    // The plan says if green has yet to be made.
                    case BLUE_GREEN -> Set.of(Verb.REMOVE_NODE);
                    case SURGE, PLATFORM -> hosted ? Set.of() : Set.of(Verb.ADD_NODE, Verb.REMOVE_NODE);
                });
        return found;
    }

    private static List<Node> due(View view, Request request) {
        return view.nodes().stream()
                .filter(Outdated.now(view, request.target(), request.scope())::includes)
                .toList();
    }
}
