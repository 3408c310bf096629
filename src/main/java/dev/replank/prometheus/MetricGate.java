package dev.replank.prometheus;

import dev.replank.api.MetricGates;
import dev.replank.text.BadInput;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One gate, as the query that must return no series.
 *
 * @param title what the user wrote, as a message shows it
 */
public record MetricGate(String title, String query, boolean ofAlerts) {
    private static final int LONGEST_TITLE = 160;

    /** A value is in PromQL's quotes, or bare as amtool takes it. */
    private static final Pattern MATCHER = Pattern.compile(
            "\\s*([a-zA-Z_]\\w*)\\s*(=~|!~|!=|=)\\s*(\"(?:[^\"\\\\]++|\\\\.)*+\"|'(?:[^'\\\\]++|\\\\.)*+'|[^\\s,\"'{}=~][^\\s,\"'{}]*)\\s*(?:,\\s*|$)");

    /** The chart's own alerts fire because a run has stopped, and so would keep it from being resumed. */
    private static final String FIRING =
            "alertstate=\"firing\",alertname!~\"ReplankUpgradeHalted|ReplankReleasedPodOverdue\"";

    /** Throws {@link BadInput} for an empty query or malformed matchers. Only Prometheus can check a query. */
    public static List<MetricGate> of(MetricGates gates) {
        return Stream.concat(
                        gates.queries().stream().map(MetricGate::ofQuery),
                        gates.alerts().stream().map(MetricGate::ofAlerts))
                .distinct()
                .toList();
    }

    private static MetricGate ofQuery(String query) {
        if (query.isBlank()) {
            throw new BadInput(
                    "--gate-query is empty. Give PromQL that returns a series only while something is wrong.");
        }
        return new MetricGate(Answer.excerpt(query, LONGEST_TITLE), query, false);
    }

    private static MetricGate ofAlerts(String text) {
        String list = text.strip().replaceFirst("(?s)^\\{(.*)}$", "$1").strip();
        StringBuilder selector = new StringBuilder(FIRING);
        Matcher matcher = MATCHER.matcher(list);
        int end = 0;
        while (matcher.region(end, list.length()).lookingAt()) {
            String value = matcher.group(3);
            boolean quoted = value.startsWith("\"") || value.startsWith("'");
            selector.append(',')
                    .append(matcher.group(1))
                    .append(matcher.group(2))
                    .append(quoted ? value : '"' + value.replace("\\", "\\\\") + '"');
            end = matcher.end();
        }
        String title = Answer.excerpt(text, LONGEST_TITLE);
        if (text.isBlank() || end < list.length()) {
            throw new BadInput("--gate-alerts '" + title
                    + "' is not a list of label matchers. Write it as 'severity=\"critical\",team=~\"shop|pay\"'.");
        }
        return new MetricGate(title, "ALERTS{" + selector + "}", true);
    }
}
