package dev.replank.cli;

import dev.replank.api.HaltReason;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.ConfirmOptions;
import dev.replank.cli.options.DrainerOptions;
import dev.replank.cli.options.GateOptions;
import dev.replank.cli.options.PlanFile;
import dev.replank.cli.options.PrometheusOptions;
import dev.replank.cli.options.SavedPlanOptions;
import dev.replank.cli.options.TargetOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.HaltReport;
import dev.replank.cli.render.PlanProgress;
import dev.replank.cli.render.PlanText;
import dev.replank.cli.render.ProgressPrinter;
import dev.replank.cli.render.ReportFile;
import dev.replank.cli.render.RunDisplay;
import dev.replank.cli.render.SavedPlanPrinter;
import dev.replank.engine.Halt;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Plan;
import dev.replank.prometheus.Prometheus;
import dev.replank.rules.Finding;
import dev.replank.rules.disruption.Balancers;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.FollowRunner;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.RunListener;
import dev.replank.upgrade.RunOutcome;
import dev.replank.upgrade.SpecValidator;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "follow",
        description = {
            "Keep applications serving while another tool, such as Terraform, drains the nodes.",
            "It shows the plan, holds evictions with temporary PodDisruptionBudgets, runs the command, and starts each pod's replacement before the pod may go. It never stops the command."
        },
        exitCodeList = {
            "0:The command succeeded, and no harm was seen.",
            "1:The command failed, there was harm, or replank was interrupted.",
            "2:Bad usage or input, or no terminal and no --yes.",
            "3:Blocked, with nothing run or changed."
        },
        footer = {
            "  replank follow -- terraform apply",
            "  replank follow --to 1.34 --pool apps -- aws eks update-nodegroup-version ...",
            "  replank follow --to 1.34            Then press the console's upgrade button"
        })
final class FollowCommand extends AnnouncedCommand implements RunListener {
    /** Ctrl-C at a terminal reaches the command too, and Terraform then takes a moment to save its state. */
    private static final Duration FOR_THE_COMMAND = Duration.ofSeconds(10);

    @Parameters(
            paramLabel = "COMMAND",
            description =
                    "The command that replaces the nodes, after --. It runs with no shell. With none, replank follows until the nodes are at --to, or else until Ctrl-C.")
    List<String> words = new ArrayList<>();

    @Mixin
    TargetOptions nodes = new TargetOptions();

    @Mixin
    DrainerOptions drainer = new DrainerOptions();

    @Option(
            names = "--accept",
            paramLabel = "CODE[:NS/NAME]",
            description = "Go ahead despite this finding, or only for one object (CODE:NAME for a node or pool). Both "
                    + "parts take * and ?. Repeatable.")
    List<String> accept = new ArrayList<>();

    @Option(names = "--probe", paramLabel = "URL", description = "Hold evictions while this URL fails. Repeatable.")
    List<String> probes = new ArrayList<>();

    @Mixin
    GateOptions gates = new GateOptions();

    @Mixin
    PrometheusOptions prometheus = new PrometheusOptions();

    @Option(
            names = "--ready-timeout",
            paramLabel = "DURATION",
            description = "How long a replacement pod may take to be ready before that counts as harm. Default: 10m.")
    Duration readyTimeout = UpgradeSpec.Timeouts.DEFAULT.ready();

    @Option(
            names = "--lb-wait",
            paramLabel = "DURATION",
            description = "How long a load balancer that reaches pods through their nodes gets to find a replacement. "
                    + "Default: 30s.")
    Duration lbWait = Balancers.USUAL_WAIT;

    @Option(
            names = "--withdraw",
            paramLabel = "DURATION",
            description = "Take a replaced pod that has no preStop hook out of its Services this long before evicting "
                    + "it. Needs patch on pods/status. Default: 0, off.")
    Duration withdraw = Duration.ZERO;

    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "Write the run's report as HTML, however the run ends.")
    @Nullable
    Path report;

    @Mixin
    ConfirmOptions confirm = new ConfirmOptions();

    @Mixin
    SavedPlanOptions savedPlan = new SavedPlanOptions();

    @Override
    public Integer call() {
        PlanFile file = savedPlan.read();
        SavedPlanPrinter bound = file == null ? null : new SavedPlanPrinter(out(), err(), file.plan(), file.checksum());
        if (bound != null && bound.refusesAsBlocked()) {
            return ExitCode.BLOCKED;
        }
        UpgradeSpec spec = file == null ? spec() : followed(savedPlan.request(file));
        UnaryOperator<Drainer> overrule =
                overrule(file == null ? drainer.named() : file.plan().drainer());
        if (report != null) {
            ReportFile.checkWritable(report);
        }
        prometheus.unusedBy(spec).ifPresent(this::tell);
        Prometheus server = prometheus.toRun(spec);
        try (Connection connection = connect()) {
            if (bound != null && bound.refusesCluster(bound.saved().read(connection), connection.contextName())) {
                return ExitCode.BLOCKED;
            }
            Preflight.FollowPlan planned;
            try (PlanProgress progress = new PlanProgress(err(), false)) {
                planned = Preflight.of(connection).asking(server).toFollow(spec, overrule, false, progress);
            }
            if (bound == null) {
                PlanText.beforeRun(out()).print(planned.plan());
            } else if (bound.refuses(planned.plan())) {
                return ExitCode.BLOCKED;
            }
            List<Finding> blockers = planned.plan().blockers();
            if (!blockers.isEmpty()) {
                return refuse(new Refused(Refused.Reason.BLOCKERS, null, blockers, ""));
            }
            int answer = ask(
                    confirm,
                    "Hold evictions in context " + connection.contextName()
                            + (words.isEmpty() ? "?" : ", and run the command?"));
            return answer != ExitCode.DONE
                    ? answer
                    : print(
                            new FollowRunner(connection, words, output.isJson(), server, this).run(planned),
                            connection);
        }
    }

    @Override
    public void notice(String line) {
        tell(line);
    }

    /** The command has the terminal, where a view that redraws would overwrite its output. */
    @Override
    public void running(ActiveRun run, Upgrade upgrade, @Nullable Plan plan) {
        (words.isEmpty() ? RunDisplay.open(err(), run.view(), upgrade, plan) : new ProgressPrinter(err())).follow(run);
        announcer.running(run, upgrade);
        run.onClose(new Interrupts(run::interrupt)::close);
    }

    private UpgradeSpec spec() {
        UpgradeSpec usual = UpgradeSpec.DEFAULT;
        UpgradeSpec.Timeouts timeouts = new UpgradeSpec.Timeouts(
                usual.timeouts().node(), readyTimeout, null, usual.timeouts().controlPlane());
        UpgradeSpec.SafetyOptions safety = usual.safety()
                .probing(probes.stream().distinct().toList(), null)
                .forTraffic(lbWait, withdraw)
                .gatedBy(gates.given());
        return checked(new UpgradeSpec(
                nodes.target(),
                nodes.scope(),
                usual.rollingUpdate(),
                timeouts,
                accept,
                safety,
                usual.green(),
                usual.controls()));
    }

    /** A plan of replank's own upgrade will do, unless it counts on something that another tool's update would ignore. */
    private static UpgradeSpec followed(UpgradeSpec saved) {
        UpgradeSpec usual = UpgradeSpec.DEFAULT;
        UpgradeSpec.SafetyOptions asked = saved.safety();
        boolean honoured = (saved.rollingUpdate().equals(usual.rollingUpdate())
                        || saved.rollingUpdate().strategy() == Strategy.PLATFORM)
                && saved.scope().only() != UpgradeSpec.Part.CONTROL_PLANE
                && asked.equals(usual.safety()
                        .probing(asked.probes(), asked.maxFailed())
                        .forTraffic(asked.lbWait(), asked.withdraw())
                        .gatedBy(asked.gates()));
        if (saved.target().addons()
                || saved.target().drifted()
                || !saved.scope().include().isEmpty()) {
            throw new BadInput(
                    "the saved plan has --include, --drifted or --addons, which only replank upgrade carries out."
                            + " Run it with that, or plan again without them.");
        }
        if (!honoured) {
            throw new BadInput("the saved plan has a strategy, pace or gate that only replank upgrade can keep to."
                    + " Run it with that, or plan again with --drainer NAME.");
        }
        return checked(saved.withRollingUpdate(usual.rollingUpdate()));
    }

    /** The checks of a strategy's flags are not for follow, which takes any selection of nodes. */
    private static UpgradeSpec checked(UpgradeSpec withUsualStrategy) {
        return SpecValidator.checked(withUsualStrategy)
                .withRollingUpdate(new UpgradeSpec.RollingUpdate(Strategy.PLATFORM, null, null));
    }

    private UnaryOperator<Drainer> overrule(@Nullable Drainer named) {
        boolean drains = words.size() > 1 && words.get(0).matches("(.*/)?kubectl") && words.contains("drain");
        return detected -> named != null ? named : drains ? Drainer.KUBECTL : detected;
    }

    private int print(FollowRunner.Result result, Connection connection) {
        RunOutcome.Ended run = result.run();
        Halt halt = run.result().halt();
        boolean untargeted = run.upgrade().spec().target().equals(UpgradeSpec.Target.NONE);
        boolean interrupted = halt != null && halt.reason() == HaltReason.INTERRUPT;
        // With no command and no target, Ctrl-C is the only way to end.
        boolean succeeded = halt == null
                || (interrupted
                        && !result.harmed()
                        && words.isEmpty()
                        && untargeted
                        && run.result().released().isEmpty());
        announcer.followed(result, succeeded);
        if (halt != null) {
            if (!succeeded) {
                HaltReport.print(err(), run.result(), invocation().replank("repair"));
            }
            HaltReport.printDiagnostics(this::tell, connection, run.view(), halt);
            if (halt.reason() == HaltReason.CUT_OFF) {
                tell(
                        "A request that got no answer may have left a temporary budget or a taint. Once the cluster is in reach, run: "
                                + invocation().replank("repair"));
            }
            if (words.isEmpty() || result.process() != null) {
                tell("Warning: replank holds evictions no longer. If the update goes on, it is unprotected.");
            }
        }
        if (result.process() != null) {
            awaitEnd(result.process());
        }
        if (result.replaced() == 0) {
            tell("Warning: no node was replaced or restarted."
                    + (halt == null && untargeted
                            ? " If the command returns before its update begins, add --to VERSION."
                            : ""));
        }
        print((succeeded ? "Followed" : "Halted after") + " the replacement of "
                + Words.count(result.replaced(), "node") + ", in "
                + Durations.format(run.took().truncatedTo(ChronoUnit.SECONDS)) + ".");
        boolean reported = report == null || ReportFile.tryWrite(run.journal(), report, this::tell);
        return succeeded && reported ? ExitCode.DONE : ExitCode.FAILED;
    }

    private void awaitEnd(Process process) {
        if (process.onExit()
                .completeOnTimeout(process, FOR_THE_COMMAND.toMillis(), TimeUnit.MILLISECONDS)
                .join()
                .isAlive()) {
            tell("The command is still running, as process " + process.pid() + ". replank has not stopped it.");
        }
    }
}
