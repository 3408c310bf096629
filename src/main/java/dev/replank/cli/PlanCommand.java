package dev.replank.cli;

import dev.replank.api.Capabilities;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.DrainerOptions;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.options.PlatformOptions;
import dev.replank.cli.options.SpecFile;
import dev.replank.cli.options.SpecOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.KubeadmCommands;
import dev.replank.cli.render.PlanJson;
import dev.replank.cli.render.PlanText;
import dev.replank.cli.render.ReportFile;
import dev.replank.cli.render.StackTraces;
import dev.replank.kube.client.Connection;
import dev.replank.kube.snapshot.Dump;
import dev.replank.kube.snapshot.Dumps;
import dev.replank.plan.Plan;
import dev.replank.plan.SimulationListener;
import dev.replank.provider.kubeadm.KubeadmProvider;
import dev.replank.provider.kubeadm.KubeadmScripts;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.ProviderReport;
import dev.replank.upgrade.Providers;
import dev.replank.upgrade.SimulationJournal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        description = {
            "Simulate an upgrade on a model of the cluster, and say what would happen.",
            "It writes nothing, and needs only the right to read."
        },
        exitCodeList = {
            "0:Ready, or nothing to do.",
            "1:The cluster could not be read.",
            "2:Bad usage or input.",
            "3:Blocked."
        },
        footer = {
            "  replank plan --to 1.34",
            "  replank plan --to 1.34 --drainer eks",
            "  replank plan --to 1.34 --platform kubeadm --commands",
            "  replank plan --to 1.34 --strategy in-place --from cluster.yaml -o json",
            "  replank plan --to 1.34 --accept single-replica:shop/db -o request > upgrade.yaml"
        })
final class PlanCommand extends ClusterCommand {
    private enum Format {
        TEXT,
        JSON,
        REQUEST
    }

    /** The drainer is null unless the plan is that of {@code follow}. */
    private record Question(
            UpgradeSpec spec,
            ProviderReport providerReport,
            @Nullable Drainer drainer) {}

    private static final Set<String> WITH_A_DRAINER = Set.of(
            "--to",
            "--image",
            "--replace-all",
            "--instance-group",
            "--instance-group-roles",
            "--selector",
            "--pool-label",
            "--accept",
            "--probe",
            "--ready-timeout",
            "--lb-wait",
            "--withdraw",
            "--max-surge",
            "--max-unavailable");

    @Mixin
    SpecOptions options = new SpecOptions();

    @Mixin
    PlatformOptions platforms = new PlatformOptions();

    @Mixin
    DrainerOptions drainer = new DrainerOptions();

    @Option(
            names = "--from",
            paramLabel = "FILE",
            description = "Plan from what snapshot or kubectl get printed, with no cluster. Repeatable; - is stdin.")
    List<String> dumps = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            description = "text (the default), json, or request: an Upgrade manifest for -f.")
    String output = "text";

    @Option(
            names = "--commands",
            description = "With --platform kubeadm: also print each command that would run on a node.")
    boolean commands;

    @Option(names = "--report", paramLabel = "FILE", description = "Also draw the simulated upgrade as an HTML file.")
    @Nullable
    Path report;

    @Override
    public Integer call() {
        Format format = Words.parse(Format.class, output, "output format");
        if (SpecFile.STDIN.equals(options.file) && dumps.contains(SpecFile.STDIN)) {
            throw new BadInput("-f and --from cannot both read stdin. Give one of them a file.");
        }
        if (commands && (!(platforms.named() instanceof KubeadmProvider) || format != Format.TEXT)) {
            throw new BadInput(
                    "--commands lists, as text, what kubeadm's platform would run. Give --platform kubeadm, and no -o.");
        }
        if (report != null) {
            ReportFile.checkWritable(report);
        }
        Question ofDrainer = questionOfDrainer(format);
        if (ofDrainer == null) {
            platforms.check(options);
        }

        if (!dumps.isEmpty()) {
            Dump dump = Dumps.read(dumps, System.in);
            return show(
                    ofDrainer != null ? ofDrainer : ask(platforms.resolve(dump.store())), Preflight.of(dump), format);
        }
        try (Connection connection = connect()) {
            return show(
                    ofDrainer != null ? ofDrainer : ask(platforms.resolve(connection)),
                    Preflight.of(connection),
                    format);
        }
    }

    /** The question that {@code follow} would ask; null without {@code --drainer}. */
    private @Nullable Question questionOfDrainer(Format format) {
        Drainer named = drainer.named();
        if (named == null) {
            return null;
        }
        CommandLine.ParseResult given = command.commandLine().getParseResult();
        Stream.of("options", "platforms")
                .flatMap(group -> Objects.requireNonNull(command.mixins().get(group)).options().stream())
                .filter(given::hasMatchedOption)
                .map(OptionSpec::longestName)
                .filter(flag -> !WITH_A_DRAINER.contains(flag))
                .findFirst()
                .ifPresent(flag -> {
                    throw new BadInput("--drainer plans another tool's own update, as replank follow does, so " + flag
                            + " does not apply. Leave one of them out.");
                });
        if (format == Format.REQUEST) {
            throw new BadInput(
                    "--drainer plans another tool's own update, for which there is no Upgrade. Use -o text or -o json.");
        }
        UpgradeSpec spec = options.spec(new Providers.Defaults(Strategy.SURGE, false));
        Drainer.Pace usual = named.pace();
        Drainer paced = named.with(new Drainer.Pace(
                given.matchedOptionValue("--max-surge", usual.surge()),
                given.matchedOptionValue("--max-unavailable", usual.unavailable()),
                usual.pause()));
        return new Question(
                spec.withRollingUpdate(new UpgradeSpec.RollingUpdate(Strategy.PLATFORM, null, null)),
                ProviderReport.of(Capabilities.ASSUMED),
                paced);
    }

    private Question ask(Providers providers) {
        try (providers) {
            UpgradeSpec spec = options.spec(providers.defaults());
            providers.validate(spec);
            return new Question(spec, providers.consult(spec, true), null);
        }
    }

    private int show(Question question, Preflight preflight, Format format) {
        UpgradeSpec upgradeSpec = question.spec();
        SimulationJournal simulation = new SimulationJournal(StackTraces.OF_SIMULATION);
        SimulationListener listener = report == null ? StackTraces.OF_SIMULATION : simulation;
        Drainer named = question.drainer();
        Plan plan = named != null
                ? preflight
                        .toFollow(upgradeSpec, detected -> named, true, listener)
                        .plan()
                : preflight.forReview(upgradeSpec, question.providerReport(), listener);

        switch (format) {
            case TEXT -> {
                PlanText.printPlatform(out(), question.providerReport().where());
                PlanText.forReading(out()).print(plan);
            }
            case JSON -> OutputOptions.print(out(), PlanJson.of(plan));
            case REQUEST -> {
                out().print(SpecFile.write(upgradeSpec));
                PlanText.forReading(err()).printBlockers(plan);
            }
        }
        if (commands) {
            KubeadmCommands.print(out(), preflight.view(), plan, KubeadmScripts.of(upgradeSpec, platforms.config()));
        }
        if (report != null) {
            ReportFile.writeOrRefuse(simulation.journal(plan, preflight), report, this::tell);
        }
        return plan.verdict() == Plan.Verdict.BLOCKED ? ExitCode.BLOCKED : ExitCode.DONE;
    }
}
