package dev.replank.cli;

import dev.replank.engine.Driver;
import dev.replank.kube.Connection;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.platform.Nobody;
import dev.replank.platform.Platform;
import dev.replank.platform.hooks.Hooks;
import dev.replank.platform.kubeadm.Kubeadm;
import dev.replank.rules.Outdated;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The user's own means: hooks, kubeadm over SSH, or nobody.
 *
 * @param connection null if there is no cluster, and so no run
 */
record OwnMaker(
        PlatformName name, PlatformOptions flags, @Nullable Connection connection, Supplier<View> nodes)
        implements Maker {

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

        if (name == PlatformName.KUBEADM) {
            Kubeadm.requireLinux(due(nodes.get(), request));
        }
        return Advice.of(platform == null ? Driver.ASSUMED : platform.verbs());
    }

    @Override
    public Platform open(Request request) {
        check(request);
        Maker.requireTheSame(Objects.requireNonNull(connection), "");
        if (name == PlatformName.KUBEADM) {
            Kubeadm kubeadm = new Kubeadm(flags.ssh.ssh().in(connection), request, flags.reboot);
            View view = nodes.get();
            Kubeadm.requireLinux(due(view, request));
            // A node that is down must not keep an unfinished upgrade from being settled.
            if (view.unfinishedUpgrade().filter(Upgrade::hasBegun).isEmpty()) {
                kubeadm.requireReachable(due(view, request));
            }
            return flags.gated(kubeadm);
        }
        Platform found = find(request);
        if (found == null) {
            throw new BadInput(
                    "replank does not know how to make this cluster's machines. Give --hooks DIR or --platform NAME.");
        }
        return found;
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
