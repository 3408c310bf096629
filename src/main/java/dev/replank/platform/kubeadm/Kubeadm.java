package dev.replank.platform.kubeadm;

import dev.replank.kube.Connection;
import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import dev.replank.model.Words;
import dev.replank.platform.Platform;
import dev.replank.platform.process.ProcessRun;
import dev.replank.platform.ssh.Ssh;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Upgrades machines in place with kubeadm and their package manager, in the order that kubeadm's manual gives. */
public final class Kubeadm implements Platform {
    private static final int FAULTS_NAMED = 3;

    private final Visits visits;
    private final boolean installs;
    private final boolean reboots;

    /** Throws {@link BadInput} for a request that it cannot serve. */
    public Kubeadm(Ssh ssh, Request request, boolean reboots, KubeadmArgs args) {
        Version to = request.target().to();
        if (request.pace().strategy() != Strategy.IN_PLACE) {
            throw new BadInput("--platform kubeadm makes no machines, so the strategy cannot be "
                    + request.pace().strategy() + ". Use --strategy in-place, or --hooks DIR alone.");
        }
        if (!request.target().image().isEmpty()
                || !request.steering().rollbackImage().isEmpty()) {
            throw new BadInput(
                    "--platform kubeadm installs packages, not images. Use --to VERSION, or --replace-all --reboot.");
        }
        if (request.target().replaceAll() && !reboots) {
            throw new BadInput("--replace-all would drain each node and leave it as it is. Add --reboot.");
        }
        if (to != null && !to.suffix().isEmpty()) {
            throw new BadInput("--platform kubeadm installs only plain releases. Use --to " + to.withoutSuffix() + ".");
        }
        this.visits = new Visits(ssh, args);
        this.installs = to != null;
        this.reboots = reboots;
    }

    @Override
    public Set<Verb> verbs() {
        return installs
                ? Set.of(Verb.UPGRADE_CONTROL_PLANE, Verb.PREPARE_NODE, Verb.UPGRADE_NODE)
                : Set.of(Verb.UPGRADE_NODE);
    }

    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        if (!verbs().contains(call.verb()) || (installs && call.version().equals(Version.UNKNOWN))) {
            return new Outcome(Outcome.Result.FAILED, "kubeadm cannot do that at version " + call.version());
        }
        Instant deadline = Instant.now().plus(call.limit());
        if (installs) {
            ProcessRun run = visits.follow(
                    call.node(), recipe(call.verb(), call.version().hasPatch()), call.version(), deadline);
            if (!run.failure().isEmpty()) {
                return failed(call, run);
            }
        }
        if (reboots && call.verb() == Verb.UPGRADE_NODE) {
            // A rollback may repeat the request's id, with another version.
            ProcessRun run = visits.reboot(call.node(), call.id() + "-" + Recipe.patchOf(call.version()), deadline);
            if (!run.failure().isEmpty()) {
                return failed(call, run);
            }
        }
        return Outcome.DONE;
    }

    /** What a call would run on its node. Only the run's first node is asked for a version without its patch. */
    public List<String> commands(Verb verb, Version version, boolean first) {
        List<String> commands = new ArrayList<>(
                installs ? recipe(verb, version.hasPatch() || !first).shown(version, visits.args()) : List.of());
        if (reboots && verb == Verb.UPGRADE_NODE) {
            commands.add(Visits.REBOOT);
        }
        return commands;
    }

    /** Throws {@link BadInput} if any of these nodes does not run Linux. */
    public static void requireLinux(List<Node> nodes) {
        List<String> others = nodes.stream()
                .filter(node ->
                        !node.labels().getOrDefault("kubernetes.io/os", "linux").equals("linux"))
                .map(Node::name)
                .toList();
        if (!others.isEmpty()) {
            throw new BadInput("--platform kubeadm upgrades only Linux nodes, and so not "
                    + Words.some(others, FAULTS_NAMED)
                    + ". Leave them out with -l kubernetes.io/os=linux.");
        }
    }

    /** Visits each of these nodes, and changes nothing. */
    public Preflight look(List<Node> nodes, Connection connection) {
        return installs && !nodes.isEmpty()
                ? Preflight.ofToolsAndEdits(visits, nodes, connection)
                : Preflight.ofTools(visits, nodes);
    }

    private Recipe recipe(Verb verb, boolean patchKnown) {
        return verb == Verb.UPGRADE_NODE
                ? Recipe.afterDrain(patchKnown, !reboots)
                : Recipe.beforeDrain(verb == Verb.UPGRADE_CONTROL_PLANE, patchKnown);
    }

    private static Outcome failed(Action.Call call, ProcessRun run) {
        boolean cutOff = run.failure().startsWith("was still running") || run.exitCode() == Ssh.NO_CONNECTION;
        return new Outcome(
                Outcome.Result.FAILED,
                "ssh to " + call.node() + " " + run.story() + " ("
                        + (cutOff ? "what had begun on the node goes on; " : "") + "its log is /var/lib/replank/log)");
    }
}
