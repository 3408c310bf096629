package dev.replank.cli;

import dev.replank.api.Capability;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.ConfirmOptions;
import dev.replank.cli.options.PlatformOptions;
import dev.replank.cli.options.PrometheusOptions;
import dev.replank.cli.options.SpecOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.ReportFile;
import dev.replank.cli.render.RunDisplay;
import dev.replank.cli.render.RunPrinter;
import dev.replank.cli.render.StandardStreams;
import dev.replank.cli.render.Terminal;
import dev.replank.cluster.Invocation;
import dev.replank.engine.Call;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.plan.Plan;
import dev.replank.prometheus.Prometheus;
import dev.replank.provider.Gate;
import dev.replank.provider.ProviderError;
import dev.replank.provider.hooks.HooksProvider;
import dev.replank.text.BadInput;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.RunListener;
import dev.replank.upgrade.RunOutcome;
import dev.replank.upgrade.StartPlan;
import dev.replank.upgrade.Transitions.Request;
import dev.replank.upgrade.UpgradeRunner;
import dev.replank.upgrade.providers.CallRouter;
import dev.replank.upgrade.providers.Providers;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that drives an upgrade: it asks the user, hands the spec to an {@link UpgradeRunner}, and shows the run. */
abstract class RunCommand extends AnnouncedCommand implements RunListener {
    /** What the user is asked to agree to. Only a new upgrade has a plan to start from. */
    record Proposal(
            UpgradeSpec spec, String question, @Nullable StartPlan start) {}

    @Mixin
    SpecOptions options = new SpecOptions();

    @Mixin
    PlatformOptions platforms = new PlatformOptions();

    @Mixin
    PrometheusOptions prometheus = new PrometheusOptions();

    @Mixin
    ConfirmOptions confirm = new ConfirmOptions();

    @Option(
            names = "--interactive",
            description = "Ask before each node. Answering no pauses the upgrade. Needs a terminal.")
    boolean interactive;

    @Option(names = "--report", paramLabel = "FILE", description = "Write the run's report as HTML, also after a halt.")
    @Nullable
    Path report;

    /** Set if this run is one of a fleet's. */
    @Nullable
    FleetTurn turn;

    @Override
    public final void notice(String line) {
        tell(line);
    }

    @Override
    public final void running(ActiveRun active, Upgrade upgrade, @Nullable Plan plan) {
        announcer.running(active, upgrade);
        RunDisplay.open(err(), active.view(), upgrade, plan).follow(active);
        Interrupts interrupts = new Interrupts(active::interrupt);
        active.onClose(interrupts::close);
        if (turn != null) {
            turn.begins(upgrade, interrupts);
        }
    }

    /** Refuses what cannot work, before the cluster is read. */
    final void checkFlags() {
        if (interactive && !Terminal.isOnStdin()) {
            throw new BadInput("--interactive needs a terminal. To hold each node otherwise, use a before-drain hook.");
        }
        if (report != null) {
            ReportFile.checkWritable(report);
        }
    }

    /** Opens the platform before the question, so that the user is not asked about a run that cannot begin. */
    final int drive(Connection connection, Providers providers, Request request, Proposal proposal) {
        UpgradeSpec spec = proposal.spec();
        if (interactive && spec.rollingUpdate().strategy() == Strategy.PLATFORM) {
            throw new BadInput("--strategy platform cannot stop before each node. Leave out --interactive.");
        }
        prometheus.unusedBy(spec).ifPresent(this::tell);
        Prometheus server = prometheus.toRun(spec);
        CallRouter calls = providers.open(spec);
        int answer = ask(confirm, proposal.question());
        if (answer != ExitCode.DONE) {
            return answer;
        }
        StandardStreams.neverWait();
        announcer.aimAt(connection.contextName(), printer(providers).invocation());
        CallRouter gated = interactive ? calls.with(new ConfirmGate(err())) : calls;
        RunOutcome outcome = new UpgradeRunner(connection, gated, server, this).run(request, spec, proposal.start());
        if (!(outcome instanceof RunOutcome.Ended ended)) {
            return refuse(printer(providers), (Refused) outcome);
        }
        announcer.ended(ended);
        int exitCode = printer(providers).print(ended, connection);

        boolean reported = report == null || ReportFile.tryWrite(ended.journal(), report, this::tell);
        providers.notices().forEach(this::print);
        return reported || exitCode != ExitCode.DONE ? exitCode : ExitCode.FAILED;
    }

    /** If the user named no platform and none was detected, the printed commands show where the hooks go. */
    final RunPrinter printer(Providers providers) {
        Invocation given = invocation();
        boolean lacksHooks = given.platform().isEmpty() && providers.main() instanceof HooksProvider;
        Invocation shown = lacksHooks ? new Invocation(given.cluster(), List.of("--hooks", "DIR"), given.run()) : given;
        return new RunPrinter(out(), err(), shown);
    }

    /** What the user agrees to for the nodes. */
    static String stakeOf(UpgradeSpec spec) {
        return switch (spec.rollingUpdate().strategy()) {
            case SURGE -> "The machines that are replaced will be destroyed, which cannot be undone.";
            case IN_PLACE -> "Each machine is taken down while it is upgraded.";
            case BLUE_GREEN ->
                spec.green().soak().isZero()
                        ? "The old pool stays until you complete the upgrade."
                        : "The old pool is removed after the soak, which cannot be undone.";
            case PLATFORM -> "The platform updates the pools in its own way, which cannot be undone.";
        };
    }

    /** Asks the user before each node, for {@code --interactive}. */
    private record ConfirmGate(PrintWriter err) implements Gate {
        @Override
        public Set<Capability> gates() {
            return Set.of(Capability.CONFIRM);
        }

        @Override
        public void pass(Call.Gate call) throws InterruptedException {
            // Reading the terminal cannot be interrupted, so it is left to a thread that the process does not wait for.
            BlockingQueue<Boolean> answer = new ArrayBlockingQueue<>(1);
            String question = "Upgrade node " + call.subject().name() + "? No pauses the upgrade.";
            new DaemonThreads("prompt").start(() -> answer.add(Terminal.ask(err, question)));
            if (!answer.take()) {
                throw ProviderError.terminal("you said no");
            }
        }
    }
}
