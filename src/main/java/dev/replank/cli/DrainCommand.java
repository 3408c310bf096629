package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.Writer;
import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.ShellCommand;
import dev.replank.model.Signal;
import dev.replank.model.View;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Cordons every node, then empties each in turn, going on after a failure. Steps return their errors, as kubectl lists them at the end. */
@Command(
        name = "drain",
        description = {
            "Cordon nodes and move their pods away, starting replacements first.",
            "It takes the flags of kubectl drain and prints its lines. Ctrl-C hands released pods back."
        },
        footer = {
            "  replank drain node-1 --ignore-daemonsets",
            "  replank drain -l pool=old --ignore-daemonsets --delete-emptydir-data --timeout 10m",
            "  replank drain node-1 --ignore-daemonsets --evict-first"
        })
final class DrainCommand extends NodeCommand {
    @Mixin
    DrainOptions options = new DrainOptions();

    @Override
    public Integer call() {
        options.check();
        return super.call();
    }

    @Override
    boolean run(Connection connection) {
        List<Node> chosen = nodes.find(connection, options.chunkSize);
        if (chosen.isEmpty()) {
            return true;
        }
        if (!options.evictFirst) {
            // A missing right shows before any change. The drain reads afresh, to see what landed until the cordon.
            DrainSite.open(connection, options, chosen).close();
        }
        // Without its cordon, a node would take back the pods that are moved.
        if (!setCordons(connection, chosen, true)) {
            return false;
        }
        Map<String, List<String>> pending = new LinkedHashMap<>();
        try (DrainSite site = DrainSite.open(connection, options, chosen);
                Interrupts interrupts = new Interrupts(site::interrupt)) {
            for (Node node : chosen) {
                if (interrupts.received()) {
                    pending.put(node.name(), List.of());
                    continue;
                }
                List<String> errors = drain(connection, site, node.name());
                if (errors.isEmpty()) {
                    out().println(nodes.dryRun.mark("node/" + node.name() + " drained"));
                } else {
                    pending.put(node.name(), errors);
                    complain("error: unable to drain node \"" + node.name() + "\" due to error: " + joined(errors)
                            + (interrupts.received() ? "" : ", continuing command..."));
                }
            }
        }
        if (!pending.isEmpty()) {
            complain("There are pending nodes to be drained:");
            pending.keySet().forEach(node -> complain(" " + node));
            pending.values().stream().flatMap(List::stream).distinct().forEach(this::complain);
        }
        return pending.isEmpty();
    }

    private List<String> drain(Connection connection, DrainSite site, String node) {
        PodSurvey survey = PodSurvey.of(site.view(), node, options);
        if (!survey.refusals().isEmpty()) {
            return survey.refusals();
        }
        if (!survey.warnings().isEmpty()) {
            complain("Warning: " + String.join("; ", survey.warnings()));
        }
        if (nodes.dryRun == DryRun.NONE) {
            return move(site, node);
        }
        List<String> errors = new ArrayList<>();
        for (Pod pod : survey.toGo()) {
            out().println(nodes.dryRun.mark("evicting pod " + pod.ref().path()));
            if (nodes.dryRun == DryRun.SERVER) {
                errors.addAll(askServer(new Writer(connection, true), site.view(), pod));
            }
        }
        return errors;
    }

    private List<String> move(DrainSite site, String node) {
        Ending ending;
        try (ProgressPrinter progress = new ProgressPrinter(err())) {
            ending = site.drain(
                    node, new DrainPrinter(out(), err(), options.disableEviction, progress, InstantSource.system()));
        }
        HaltReport.print(err(), ending, sameCommand());
        Halt halt = ending.halt();
        if (halt == null) {
            return ending.released().isEmpty() ? List.of() : List.of("pods are left released");
        }
        List<Pod> left = PodSurvey.of(site.view(), node, options).toGo();
        if (!left.isEmpty()) {
            complain("There are pending pods in node \"" + node + "\" when an error occurred: " + halt.reason());
            left.forEach(pod -> complain("pod/" + pod.name()));
        }
        return List.of(halt.reason());
    }

    /** Asks once, where kubectl asks until its timeout: a dry run changes nothing that could change the answer. */
    private List<String> askServer(Writer dryWriter, View view, Pod pod) {
        Duration grace = options.request(pod.node()).grace();
        List<Signal> signals = dryWriter.perform(
                options.disableEviction ? new Action.DeletePod(pod, null, grace) : new Action.Evict(pod, null, grace));
        Outcome outcome = ((Signal.Finished) signals.get(signals.size() - 1)).outcome();
        if (outcome.is(Outcome.Result.DONE)) {
            return List.of();
        }
        boolean mayStartFirst = !options.evictFirst
                && (pod.released()
                        || SecondCopy.ruledOut(view, pod, Replicas.of(view, Replicas.ownerOf(view, pod))) == null);
        boolean overBudget =
                outcome.is(Outcome.Result.REFUSED) && outcome.detail().contains("disruption budget");
        if (outcome.is(Outcome.Result.STALE) || (overBudget && mayStartFirst)) {
            complain("Warning: " + pod.ref()
                    + (overBudget
                            ? " is within its budget only once a replacement is ready, which a dry run cannot try."
                            : " changed during the dry run, so its eviction was not tried."));
            return List.of();
        }
        return List.of(DrainPrinter.evictionError(pod) + ": " + outcome.detail());
    }

    private String sameCommand() {
        return ShellCommand.of("replank")
                .with(spec.root().commandLine().getParseResult().originalArgs())
                .toString();
    }

    private static String joined(List<String> errors) {
        return errors.size() == 1 ? errors.get(0) : "[" + String.join(", ", errors) + "]";
    }

    private void complain(String line) {
        err().println(Terminal.plain(line));
    }
}
