package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Call;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.follow.CommandEngine;
import dev.replank.engine.follow.FollowRequest;
import dev.replank.kube.Lister;
import dev.replank.kube.client.ChildEnvironment;
import dev.replank.kube.client.Connection;
import dev.replank.prometheus.Prometheus;
import dev.replank.rules.Acceptance;
import dev.replank.rules.disruption.Expiry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code follow}, with the journal and the probes attached. It needs no Upgrade and no Lease, and stores neither.
 *
 * @param command the user's, which may be empty. Its arguments may hold secrets, so only the program is ever named.
 * @param keepsStdout whether the command must write its output to stderr, as stdout is for JSON
 */
public record FollowRunner(
        Connection connection,
        List<String> command,
        boolean keepsStdout,
        @Nullable Prometheus prometheus,
        RunListener listener) {
    private static final Set<Kind> OPTIONAL_KINDS = Stream.of(
                    Kind.OPTIONAL_TO_MOVE_PODS, Set.of(Kind.VALIDATING_WEBHOOKS, Kind.MUTATING_WEBHOOKS))
            .flatMap(Set::stream)
            .collect(Collectors.toSet());

    /**
     * How it ended.
     *
     * @param replaced how many of the outdated nodes have gone, or have been through a boot
     * @param harmed whether anything but an interrupt halted the run
     * @param process null if the command was never started. It may still be running.
     */
    public record Result(
            RunOutcome.Ended run,
            int replaced,
            boolean harmed,
            @Nullable Process process) {}

    public Result run(Preflight.FollowPlan planned) {
        UpgradeSpec spec = planned.plan().spec();
        Instant began = Instant.now();
        String id = UUID.randomUUID().toString().substring(0, 8);
        Upgrade unstored = new Upgrade(ObjectMeta.of("", "follow-" + id, id, began), spec, UpgradeStatus.NONE);
        AtomicReference<@Nullable Process> process = new AtomicReference<>();
        try (ActiveRun run = new ActiveRun(new LiveWorld(
                connection,
                Kind.TO_MOVE_PODS,
                OPTIONAL_KINDS,
                Lister.DEFAULT_CHUNK_SIZE,
                call -> runCommand(process),
                null))) {
            View view = run.view();
            FollowRequest request = new FollowRequest(
                    PodRelease.FOLLOW_ACTOR + id,
                    spec,
                    planned.protection(),
                    planned.protection().outdated(view, spec),
                    Acceptance.of(spec),
                    Expiry.lifeIn(view));
            RunJournal journal =
                    new RunJournal(run, unstored, connection.contextName(), planned.plan(), listener::notice);
            listener.running(run, unstored, planned.plan());
            AtomicBoolean harmed = new AtomicBoolean();
            run.onEvent(event -> harmed.compareAndSet(
                    false,
                    event instanceof RunEvent.Stopping stopping
                            && !stopping.halt().reason().isShutdown()));
            run.watchGates(unstored, prometheus);
            RunResult result;
            try (ProbeMonitor probes = run.startProbes(spec)) {
                result = run.follow(
                        request,
                        new CommandEngine(request, new Call.RunCommand(command.isEmpty() ? "" : program()), view));
                if (result.halt() == null) {
                    probes.finish();
                }
            }
            RunOutcome.Ended ended = new RunOutcome.Ended(
                    unstored, result, view, Duration.between(began, Instant.now()), journal.end(result));
            return new Result(
                    ended, request.outdated().size() - request.unreplaced(view).size(), harmed.get(), process.get());
        }
    }

    /** An interrupt only ends the wait. To kill Terraform half-way could lose its state. */
    private Outcome runCommand(AtomicReference<@Nullable Process> started) throws InterruptedException {
        if (command.isEmpty()) {
            listener.notice("Holding evictions. Start the update now.");
            return Outcome.DONE;
        }
        listener.notice("Holding evictions. Running " + program() + ".");
        Process process;
        try {
            process = ChildEnvironment.start(new ProcessBuilder(commandLine(command, keepsStdout)).inheritIO());
        } catch (IOException e) {
            return new Outcome(
                    Outcome.Result.FAILED,
                    program() + " cannot be run. Check that it is on the PATH and may be executed");
        }
        started.set(process);
        int exitCode = process.waitFor();
        return exitCode == 0
                ? Outcome.DONE
                : new Outcome(Outcome.Result.FAILED, program() + " exited with code " + exitCode);
    }

    /** A first word such as {@code TOKEN=secret}, which only a shell would take, is cut at the equals sign. */
    private String program() {
        return command.get(0).split("=", 2)[0];
    }

    /** Java can join a child's stdout to stderr only by a pipe, which would break if replank ended first. */
    static List<String> commandLine(List<String> command, boolean keepsStdout) {
        // dash drops the variables that it cannot name, such as TF_VAR_node-count. With -p, bash reads no BASH_ENV.
        List<String> shell = Files.isExecutable(Path.of("/bin/bash")) ? List.of("/bin/bash", "-p") : List.of("/bin/sh");
        // A shell would quote a first word such as TOKEN=secret in its error.
        return keepsStdout && !command.get(0).matches("(?s)\\w+=.*")
                ? Stream.of(shell, List.of("-c", "exec \"$@\" >&2", "replank"), command)
                        .flatMap(List::stream)
                        .toList()
                : command;
    }
}
