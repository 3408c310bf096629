package dev.replank.cli.render;

import dev.replank.cluster.Version;
import dev.replank.plan.FindingGroup;
import dev.replank.plan.Plan;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.PoolState;
import dev.replank.text.PlainText;
import dev.replank.text.ShellCommand;
import dev.replank.text.Words;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A plan for a ticket or a pull request. Whatever may quote the cluster is set as code, since no escape keeps a forge
 * from linking a URL, an {@code @name} or a {@code #number} in prose.
 */
public record PlanMarkdown(PrintWriter out) {
    private static final Pattern BACKTICKS = Pattern.compile("`+");

    public void print(Plan plan, String platform) {
        printHead(plan, PlanText.verdict(plan));
        if (!platform.isEmpty()) {
            out.println("- Platform: " + code(platform));
        }
        if (!plan.pools().isEmpty()) {
            out.println();
            out.println("| Pool | Nodes | Outdated | Versions |");
            out.println("|---|--:|--:|---|");
        }
        for (PoolState pool : plan.pools()) {
            String versions = pool.versions().stream().map(Version::toString).collect(Collectors.joining(", "));
            out.println("| " + cell(pool.name()) + " | " + pool.nodes() + " | " + pool.outdated() + " | "
                    + cell(versions) + " |");
        }
        printBody(plan, text -> text.printCourse(plan));
    }

    /** For a plan that has been narrowed to the namespace. */
    public void printFor(String namespace, Plan plan) {
        printHead(plan, PlanText.verdictFor(namespace, plan));
        printBody(plan, text -> text.printDowntime(plan));
    }

    /** Stands above the plan of one of several clusters. */
    public void printContext(String context) {
        out.println();
        out.println("# Context " + code(context));
        out.println();
    }

    /** A closing paragraph, which must not quote the cluster. */
    public void printNote(String sentence) {
        out.println();
        out.println("**" + sentence + "**");
    }

    private void printHead(Plan plan, String verdict) {
        out.println("## Upgrade plan: " + Words.of(plan.verdict()).replace('-', ' '));
        out.println();
        out.println("- Verdict: " + code(verdict));
        out.println("- Request: " + code(Commands.title(plan.spec())));
    }

    private void printBody(Plan plan, Consumer<PlanText> course) {
        printFindings(plan, Finding.Severity.BLOCKER, "Blockers");
        printFindings(plan, Finding.Severity.ACCEPTED, "Accepted");
        if (!plan.forecast().downtime().isEmpty()) {
            heading("Downtime");
            out.println();
            out.println("| Workload | No ready pod for about |");
            out.println("|---|--:|");
            plan.forecast()
                    .downtime()
                    .forEach((workload, time) ->
                            out.println("| " + cell(workload.toString()) + " | " + PlanText.roughly(time) + " |"));
        }
        printFindings(plan, Finding.Severity.WARNING, "Warnings");
        StringWriter text = new StringWriter();
        course.accept(PlanText.forReading(new PrintWriter(text)));
        if (!text.toString().isEmpty()) {
            heading("Forecast");
            block(text.toString());
        }
    }

    private void printFindings(Plan plan, Finding.Severity severity, String title) {
        List<Finding> findings = plan.findingGroups().stream()
                .map(FindingGroup::summary)
                .filter(finding -> finding.severity() == severity)
                .toList();
        if (!findings.isEmpty()) {
            heading(title);
        }
        for (Finding finding : findings) {
            out.println();
            out.println("**" + finding.code() + "**: " + code(finding.object().toString()));
            boolean mayAccept = finding.blocks() && Acceptance.of(plan.spec()).canAccept(finding.code());
            block(finding.message() + "\n" + finding.fix()
                    + (mayAccept
                            ? "\nTo go ahead anyway: --accept " + ShellCommand.quote(Acceptance.tokenFor(finding))
                            : ""));
        }
    }

    private void heading(String title) {
        out.println();
        out.println("### " + title);
    }

    private void block(String text) {
        List<String> lines = PlainText.lines(text);
        String fence = fence(String.join(" ", lines), 3);
        out.println();
        out.println(fence + "text");
        lines.forEach(out::println);
        out.println(fence);
    }

    /** A table is cut into cells before its code is read, and renderers differ on a backslash before an escaped bar. */
    static String cell(String text) {
        return code(text).replace("\\|", "\\ |").replace("|", "\\|");
    }

    private static String code(String text) {
        String line = PlainText.line(text).strip();
        String fence = fence(line, 1);
        String padding = fence.length() > 1 ? " " : "";
        return line.isEmpty() ? "-" : fence + padding + line + padding + fence;
    }

    /** Longer than any run of backticks in the text, so that the text cannot close it. */
    private static String fence(String text, int least) {
        return "`"
                .repeat(BACKTICKS
                        .matcher(text)
                        .results()
                        .mapToInt(run -> run.group().length() + 1)
                        .reduce(least, Math::max));
    }
}
