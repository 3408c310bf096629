package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Capabilities;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.DrainerOptions;
import dev.replank.cli.options.FleetOptions;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.options.PlanFile;
import dev.replank.cli.options.PlatformOptions;
import dev.replank.cli.options.PrometheusOptions;
import dev.replank.cli.options.SpecFile;
import dev.replank.cli.options.SpecOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.FleetRow;
import dev.replank.cli.render.KubeadmCommands;
import dev.replank.cli.render.PlanJson;
import dev.replank.cli.render.PlanMarkdown;
import dev.replank.cli.render.PlanProgress;
import dev.replank.cli.render.PlanText;
import dev.replank.cli.render.ReportFile;
import dev.replank.kube.client.Connection;
import dev.replank.kube.snapshot.Dumps;
import dev.replank.plan.NamespaceScope;
import dev.replank.plan.Plan;
import dev.replank.plan.SimulationListener;
import dev.replank.provider.kubeadm.KubeadmProvider;
import dev.replank.provider.kubeadm.KubeadmScripts;
import dev.replank.rules.FindingCode;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.SavedPlan;
import dev.replank.upgrade.SimulationJournal;
import dev.replank.upgrade.providers.ProviderReport;
import dev.replank.upgrade.providers.Providers;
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
            "It changes nothing, and needs only the right to read."
        },
        exitCodeList = {
            "0:Ready, or nothing to do.",
            "1:The cluster could not be read.",
            "2:Bad usage or input.",
            "3:Blocked, or a --fail-on code was found."
        },
        footer = {
            "  replank plan --to 1.34",
            "  replank plan --to 1.34 --drainer eks",
            "  replank plan --to 1.34 -n shop -o markdown --fail-on no-pre-stop",
            "  replank plan --to 1.34 --platform kubeadm --commands",
            "  replank plan --to 1.34 --strategy in-place --from cluster.yaml -o json",
            "  replank plan --to 1.34 --accept single-replica:shop/db -o request > upgrade.yaml"
        })
final class PlanCommand extends ClusterCommand {
    private enum Format {
        TEXT,
        JSON,
        MARKDOWN,
        REQUEST
    }

    /** The drainer is null unless the plan is that of {@code follow}. */
    private record Question(
            UpgradeSpec spec,
            ProviderReport providerReport,
            @Nullable Drainer drainer) {}

    /** The scope is null without {@code -n}. */
    private record Showing(@Nullable NamespaceScope scope, Format format, PlanProgress progress) {}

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
            "--gate-query",
            "--gate-alerts",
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
    PrometheusOptions prometheus = new PrometheusOptions();

    @Mixin
    DrainerOptions drainer = new DrainerOptions();

    @Option(
            names = "--from",
            paramLabel = "FILE",
            parameterConsumer = ShellGlob.class,
            description = "Plan with no cluster, from a snapshot, kubectl's output or a support bundle. Takes files, "
                    + "folders, globs and archives, or - for stdin.")
    List<String> dumps = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json|markdown|request",
            description = "markdown is for a ticket or a pull request; request prints an Upgrade manifest for -f. "
                    + "Default: text.")
    String output = "text";

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            description = "Show only this namespace's findings, downtime and verdict. The role view in that namespace "
                    + "is enough.")
    @Nullable
    String namespace;

    @Option(
            names = "--fail-on",
            paramLabel = "CODE",
            split = ",",
            description = "Also exit 3 on a warning or an accepted blocker of this code. Repeatable.")
    List<String> failOn = new ArrayList<>();

    @Option(
            names = "--exhaustive",
            description = "Simulate every event in a large cluster too. That takes minutes for thousands of nodes.")
    boolean exhaustive;

    @Option(
            names = "--commands",
            description = "With --platform kubeadm: also print each command that would run on a node.")
    boolean commands;

    @Option(names = "--report", paramLabel = "FILE", description = "Also draw the simulated upgrade as an HTML file.")
    @Nullable
    Path report;

    @Option(
            names = "--out",
            paramLabel = "FILE",
            description = "Also save the plan, for upgrade --plan or follow --plan.")
    @Nullable
    Path saveTo;

    @Mixin
    FleetOptions fleet = new FleetOptions();

    @Override
    public Integer call() {
        if (isFleet(fleet)) {
            return new FleetSurvey(members(fleet), out(), err()).run(FleetSurvey.PLANS_AT_ONCE, output);
        }
        if (saveTo != null) {
            PlanFile.checkTarget(
                    saveTo,
                    Stream.concat(dumps.stream(), Stream.ofNullable(options.file))
                            .toList());
        }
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
        failOn.forEach(PlanCommand::checkCode);
        NamespaceScope scope = scope(format);
        Question ofDrainer = questionOfDrainer(format);
        if (ofDrainer == null) {
            platforms.check(options);
        }
        try (PlanProgress progress = new PlanProgress(err(), exhaustive)) {
            return plan(ofDrainer, new Showing(scope, format, progress));
        }
    }

    private int plan(@Nullable Question ofDrainer, Showing showing) {
        if (!dumps.isEmpty()) {
            return showOffline(Preflight.of(Dumps.read(dumps, System.in)), ofDrainer, showing);
        }
        try (Connection connection = connect()) {
            NamespaceScope scope = showing.scope();
            return scope != null
                    ? showOffline(Preflight.of(connection, scope), ofDrainer, showing)
                    : show(
                            ofDrainer != null ? ofDrainer : ask(platforms.resolve(connection)),
                            Preflight.of(connection),
                            showing);
        }
    }

    private static void checkCode(String code) {
        List<String> known =
                Stream.of(FindingCode.values()).map(FindingCode::toString).toList();
        if (!known.contains(code)) {
            throw new BadInput("--fail-on \"" + code + "\" is not a finding's code. The nearest are: "
                    + String.join(", ", ErrorLines.closest(code, known.stream())) + ".");
        }
    }

    /** Null without {@code -n}. */
    private @Nullable NamespaceScope scope(Format format) {
        if (namespace == null) {
            return null;
        }
        String whole =
                report != null ? "--report" : commands ? "--commands" : format == Format.REQUEST ? "-o request" : null;
        whole = saveTo != null ? "--out" : whole;
        if (whole != null) {
            throw new BadInput("-n shows one namespace's part of a plan, and " + whole
                    + " is about the whole cluster. Leave one of them out.");
        }
        return new NamespaceScope(namespace);
    }

    /** Plans from what has been read, and asks no platform. */
    private int showOffline(Preflight preflight, @Nullable Question ofDrainer, Showing showing) {
        NamespaceScope scope = showing.scope();
        if (scope != null) {
            scope.prepare(preflight.view());
        }
        return show(ofDrainer != null ? ofDrainer : ask(platforms.resolve(preflight.view())), preflight, showing);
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
                    "--drainer plans another tool's own update, for which there is no Upgrade. Use -o text, json or markdown.");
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

    private int show(Question question, Preflight preflight, Showing showing) {
        NamespaceScope scope = showing.scope();
        UpgradeSpec upgradeSpec = scope == null ? question.spec() : scope.fit(question.spec(), preflight.view());
        SimulationJournal simulation = new SimulationJournal(showing.progress());
        SimulationListener listener = report == null ? showing.progress() : simulation;
        Drainer named = question.drainer();
        prometheus.unusedBy(upgradeSpec).ifPresent(this::tell);
        Preflight asking = preflight.asking(preflight.connection() == null ? null : prometheus.toTry(upgradeSpec));
        Plan whole = named != null
                ? asking.toFollow(upgradeSpec, detected -> named, true, listener)
                        .plan()
                : asking.forReview(upgradeSpec, question.providerReport(), listener);

        showing.progress().close();
        Plan plan = scope == null ? whole : scope.narrow(whole, preflight.view());
        List<String> failed = plan.findings().stream()
                .filter(finding -> !finding.blocks())
                .map(finding -> finding.code().toString())
                .filter(failOn::contains)
                .distinct()
                .toList();
        print(plan, question, failed, showing.format());
        summarize(() -> FleetRow.of(plan, plan.blockers(), failed).within(namespace));
        if (saveTo != null) {
            SavedPlan saved = SavedPlan.of(plan, upgradeSpec, named, failed, preflight);
            PlanFile.write(saveTo, saved, plan, preflight.connection(), this::tell);
        }
        if (commands) {
            KubeadmCommands.print(out(), preflight.view(), plan, KubeadmScripts.of(upgradeSpec, platforms.config()));
        }
        if (report != null) {
            ReportFile.writeOrRefuse(simulation.journal(plan, preflight), report, this::tell);
        }
        return plan.verdict() == Plan.Verdict.BLOCKED || !failed.isEmpty() ? ExitCode.BLOCKED : ExitCode.DONE;
    }

    private void print(Plan plan, Question question, List<String> failed, Format format) {
        String where = question.providerReport().where();
        String failure = "Failed: the plan warns of " + String.join(", ", failed) + " (--fail-on).";
        switch (format) {
            case TEXT -> {
                if (namespace != null) {
                    PlanText.forReading(out()).printFor(namespace, plan);
                } else {
                    PlanText.printPlatform(out(), where);
                    PlanText.forReading(out()).print(plan);
                }
            }
            case JSON -> {
                ObjectNode json = namespace != null ? PlanJson.of(namespace, plan) : PlanJson.of(plan);
                if (!failOn.isEmpty()) {
                    failed.forEach(json.putArray("failedOn")::add);
                }
                OutputOptions.print(out(), json);
            }
            case MARKDOWN -> {
                PlanMarkdown markdown = new PlanMarkdown(out());
                if (namespace != null) {
                    markdown.printFor(namespace, plan);
                } else {
                    markdown.print(plan, where);
                }
                if (!failed.isEmpty()) {
                    markdown.printNote(failure);
                }
            }
            case REQUEST -> {
                out().print(SpecFile.write(question.spec()));
                PlanText.forReading(err()).printBlockers(plan);
            }
        }
        if (!failed.isEmpty()) {
            tell(failure);
        }
    }
}
