package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.View;
import dev.replank.platform.Nobody;
import dev.replank.platform.Platform;
import dev.replank.platform.hooks.Gated;
import dev.replank.platform.hooks.Hooks;
import dev.replank.platform.kubeadm.Kubeadm;
import dev.replank.rules.Outdated;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say who makes and removes machines. */
final class PlatformOptions {
    @Option(
            names = PlatformName.FLAG,
            paramLabel = "NAME",
            description =
                    "Who upgrades machines: hooks (the default); kubeadm, in place over ssh; or none, for a green pool that exists.")
    @Nullable
    String platform;

    @Option(names = "--reboot", description = "With kubeadm: reboot each node once it is drained.")
    boolean reboot;

    @Mixin
    SshOptions ssh = new SshOptions();

    @Option(
            names = "--hooks",
            paramLabel = "DIR",
            description =
                    "A folder of executables that add, remove and upgrade machines, or that gate a platform's steps.")
    @Nullable
    Path hooks;

    /** The platform, if one was named, once it is known to be able to do all that the request needs. */
    @Nullable
    Platform find(Request request) {
        return switch (name()) {
            case HOOKS -> onlyHooks(request);
            case NONE -> {
                if (!request.isBlueGreen() || reboot) {
                    throw new BadInput(
                            "--platform none changes no machine, so it only moves pods to a pool that exists. Use --strategy blue-green.");
                }
                yield gated(new Nobody());
            }
            case KUBEADM -> gated(kubeadm(request));
        };
    }

    PlatformName name() {
        return PlatformName.parse(platform);
    }

    Kubeadm kubeadm(Request request) {
        return new Kubeadm(ssh.ssh(), request, reboot);
    }

    /** Refuses nodes that the platform cannot upgrade. */
    void check(View view, Request request) {
        if (name() == PlatformName.KUBEADM) {
            Kubeadm.requireLinux(due(view, request));
        }
    }

    /** The platform for a run that is about to begin. */
    Platform open(Connection connection, Request request) {
        return switch (name()) {
            case HOOKS, NONE -> require(request);
            case KUBEADM -> {
                Kubeadm kubeadm = new Kubeadm(ssh.ssh().in(connection), request, reboot);
                View view = new Lister(connection).read(Set.of(Kind.NODE, Kind.UPGRADE), Set.of());
                check(view, request);
                // A node that is down must not keep an unfinished upgrade from being settled.
                if (view.unfinishedUpgrade()
                        .filter(upgrade -> upgrade.progress().start() != null)
                        .isEmpty()) {
                    kubeadm.requireReachable(due(view, request));
                }
                yield gated(kubeadm);
            }
        };
    }

    private static List<Node> due(View view, Request request) {
        return view.nodes().stream()
                .filter(Outdated.now(view, request.target(), request.scope())::includes)
                .toList();
    }

    private Platform gated(Platform machines) {
        if (hooks == null) {
            return machines;
        }
        Hooks gates = new Hooks(hooks);
        gates.require(Set.of());
        return new Gated(machines, gates);
    }

    private @Nullable Platform onlyHooks(Request request) {
        if (reboot) {
            throw new BadInput("--reboot is for --platform kubeadm. With hooks, let upgrade-node reboot the machine.");
        }
        if (hooks == null) {
            return null;
        }
        if (request.target().image().equals("latest")) {
            throw new BadInput("hooks cannot say which image is the latest. Give --image its id.");
        }
        Hooks found = new Hooks(hooks);
        boolean hosted = request.scope().only() == Request.Part.CONTROL_PLANE
                && found.verbs().contains(Verb.UPGRADE_CONTROL_PLANE);
        found.require(
                switch (request.pace().strategy()) {
                    case IN_PLACE -> Set.of(Verb.UPGRADE_NODE);
                    // The plan says if green has yet to be made.
                    case BLUE_GREEN -> Set.of(Verb.REMOVE_NODE);
                    case SURGE -> hosted ? Set.of() : Set.of(Verb.ADD_NODE, Verb.REMOVE_NODE);
                });
        return found;
    }

    private Platform require(Request request) {
        Platform found = find(request);
        if (found == null) {
            throw new BadInput(
                    "replank does not know how to make this cluster's machines. Give --hooks DIR or --platform kubeadm.");
        }
        return found;
    }

    /** These flags, for a command that the user can paste. */
    List<String> arguments() {
        List<String> words = new ArrayList<>();
        if (platform != null) {
            words.addAll(List.of(PlatformName.FLAG, platform));
        }
        if (reboot) {
            words.add("--reboot");
        }
        if (hooks != null) {
            words.addAll(List.of("--hooks", hooks.toString()));
        }
        words.addAll(ssh.arguments());
        return words;
    }
}
