package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.dump.Dump;
import dev.replank.kube.dump.Dumps;
import dev.replank.model.BadInput;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Store;
import dev.replank.model.Words;
import dev.replank.plan.Plan;
import dev.replank.plan.Spectator;
import dev.replank.rules.Acceptance;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code replank plan}. */
@Command(
        name = "plan",
        description = {
            "Rehearse an upgrade on a model of the cluster, and say what would happen.",
            "It writes nothing, and needs only the right to read."
        },
        exitCodeList = {
            "0:Ready, or nothing to do.",
            "1:The cluster could not be read.",
            "2:Bad usage or input.",
            "3:Blocked."
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  replank plan --to 1.34",
            "  replank plan --to 1.34 --platform kubeadm --commands",
            "  replank plan --to 1.34 --strategy in-place --from cluster.yaml -o json",
            "  replank plan --to 1.34 --accept single-replica:shop/db -o request > upgrade.yaml"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class PlanCommand implements Callable<Integer> {
    private enum Format {
        TEXT,
        JSON,
        REQUEST
    }

    private record Question(Request request, Advice advice) {}

    @Spec
    CommandSpec spec;

    @Mixin
    RequestOptions options;

    @Mixin
    PlatformOptions platforms;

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

    @Option(names = "--report", paramLabel = "FILE", description = "Also draw the rehearsal as an HTML file.")
    @Nullable
    Path report;

    @Mixin
    ClusterOptions cluster;

    @Override
    public Integer call() {
        Format format = Words.parse(Format.class, output, "output format");
        if (RequestFile.STDIN.equals(options.file) && dumps.contains(RequestFile.STDIN)) {
            throw new BadInput("-f and --from cannot both read stdin. Give one of them a file.");
        }
        if (commands && (platforms.named() != PlatformName.KUBEADM || format != Format.TEXT)) {
            throw new BadInput(
                    "--commands lists, as text, what kubeadm's platform would run. Give --platform kubeadm, and no -o.");
        }
        if (report != null) {
            ReportFile.checkWritable(report);
        }
        platforms.check(options);
        return dumps.isEmpty() ? ofCluster(format) : ofDump(format);
    }

    private int ofDump(Format format) {
        Dump dump = Dumps.read(dumps, System.in);
        Question question = ask(platforms.choose(dump.store()));
        return show(PlanSource.of(dump), question, List.of(), format);
    }

    /** Flags that a detected platform cannot honour are planned as for hooks, which can stand in for it. */
    private Question ask(Maker maker) {
        try (maker) {
            Request request;
            try {
                request = options.request(maker.defaults());
                maker.check(request);
            } catch (BadInput refused) {
                if (platforms.named() != null || !(maker instanceof CloudMaker)) {
                    throw refused;
                }
                Question assumed = ask(platforms.own(null, null, Store::new));
                return new Question(
                        assumed.request(),
                        assumed.advice()
                                .with(Finding.warning(
                                        Code.PLATFORM,
                                        Ref.PLATFORM,
                                        "The plan takes it that hooks make the machines, since on "
                                                + maker.name().title() + " it is refused: " + refused.getMessage(),
                                        "Upgrade with --hooks DIR, or change the flags.")));
            }

            return new Question(request, maker.consult(request, true));
        }
    }

    private int show(PlanSource source, Question question, List<Finding> extra, Format format) {
        Request request = question.request();
        RehearsalRecord rehearsal = new RehearsalRecord();
        Plan plan = source.plan(
                request,
                question.advice(),
                Stream.concat(extra.stream(), source.probes(request).stream()).toList(),
                report == null ? Spectator.NOBODY : rehearsal);
        PrintWriter out = spec.commandLine().getOut();
        switch (format) {
            case TEXT -> {
                question.advice().printWhere(out);
                PlanText.forReading(out).print(plan);
            }
            case JSON -> OutputOptions.print(out, PlanJson.of(plan));
            case REQUEST -> {
                out.print(RequestFile.write(request));
                PlanText.forReading(spec.commandLine().getErr()).printBlockers(plan);
            }
        }
        if (commands) {
            KubeadmCommands.print(out, source.view(), plan, platforms.kubeadm(request));
        }
        if (report != null) {
            ReportFile.writeOrRefuse(
                    rehearsal.journal(plan, source), report, spec.commandLine().getErr());
        }
        return plan.verdict() == Plan.Verdict.BLOCKED ? ExitCode.BLOCKED : ExitCode.DONE;
    }

    /** Whoever plans need not be who upgrades, so here a lack of permissions can be accepted. */
    private int ofCluster(Format format) {
        try (Connection connection = cluster.connect()) {
            Question question = ask(platforms.choose(connection));
            Request request = question.request();
            PlanSource source = PlanSource.of(connection);
            Acceptance acceptance = new Acceptance(request.accept());
            return show(
                    source,
                    question,
                    source.permissions(connection, request).stream()
                            .map(finding -> acceptance.apply(source.view(), finding, null))
                            .toList(),
                    format);
        }
    }
}
