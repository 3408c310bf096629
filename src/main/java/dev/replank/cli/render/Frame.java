package dev.replank.cli.render;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.StepDescriptions;
import dev.replank.engine.Wait;
import dev.replank.probe.Sample;
import dev.replank.rules.Finding;
import dev.replank.text.Durations;
import dev.replank.text.PlainText;
import dev.replank.text.Words;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Lays out the live view for one moment. It reads nothing but its arguments. */
record Frame(Screen.Size size, Instant now, boolean colours, boolean unicode) {
    private static final int MOST_WAITS = 2;
    private static final int BAR = 20;
    private static final String INDENT = "  ";

    /** One probe's requests so far. */
    record Probed(long sent, long failed, Sample last) {
        Probed and(Probed next) {
            return new Probed(
                    sent + next.sent, failed + next.failed, next.last.sent().isBefore(last.sent()) ? last : next.last);
        }
    }

    /** The parameter of an ANSI style sequence. */
    private record Tone(String code) {
        static final Tone PLAIN = new Tone("");
        static final Tone BOLD = new Tone("1");
        static final Tone DIM = new Tone("2");
        static final Tone RED = new Tone("31");
        static final Tone GREEN = new Tone("32");
        static final Tone YELLOW = new Tone("33");
    }

    /** The last column and a row for the cursor stay free. */
    List<String> lines(RunState state, List<Probed> probes) {
        int height = Math.max(1, size.rows() - 2);
        List<String> lines = head(state);
        List<String> foot = foot(probes);
        lines.addAll(table(state.rows(), height - lines.size() - foot.size()));
        lines.addAll(foot);
        return List.copyOf(lines.subList(0, Math.min(height, lines.size())));
    }

    /** A duration in two units at most. */
    static String brief(Duration time) {
        return time.isNegative()
                ? "0s"
                : Durations.format(time.truncatedTo(time.toHours() > 0 ? ChronoUnit.MINUTES : ChronoUnit.SECONDS));
    }

    private int width() {
        return Math.max(1, size.columns() - 1);
    }

    private List<String> head(RunState state) {
        List<String> lines = new ArrayList<>();
        lines.add(line(Tone.BOLD, state.title() + (state.stage().isEmpty() ? "" : ": " + state.stage())));
        RunState.Count count = state.count();
        String done =
                count.total() == 0 ? "" : count.done() + " of " + Words.count(count.total(), count.noun()) + " in ";
        String facts = done + since(state.began()) + left(count);
        boolean hasBar = count.total() > 0 && width() >= 70;
        lines.add(hasBar ? bar(state) + "  " + cut(facts, width() - BAR - 2) : line(Tone.PLAIN, facts));
        if (!state.alarm().isEmpty()) {
            lines.addAll(wrapped(Tone.RED, "", state.alarm()));
        }
        state.waits().stream().limit(MOST_WAITS).forEach(each -> lines.addAll(explained("", each, 0)));
        if (state.waits().size() > MOST_WAITS) {
            lines.add(line(Tone.DIM, "and " + Words.count(state.waits().size() - MOST_WAITS, "more wait")));
        }
        return lines;
    }

    /** An open node upgrade counts by the share of its steps that are done. */
    private String bar(RunState state) {
        double done = state.count().done();
        for (RunState.Row row : state.rows()) {
            List<NodeUpgrade.Step> steps = row.nodeUpgrade().procedure().steps();
            done += (double) steps.indexOf(row.nodeUpgrade().step()) / steps.size();
        }
        int full = (int) (BAR * done / state.count().total());
        return paint(Tone.GREEN, (unicode ? "█" : "#").repeat(full))
                + paint(Tone.DIM, (unicode ? "░" : "-").repeat(BAR - full));
    }

    private String left(RunState.Count count) {
        Instant end = count.end();
        if (end == null || !end.isAfter(now.plusSeconds(1))) {
            return "";
        }
        Duration left = Duration.between(now, end);
        return ", about " + brief(left.toMinutes() >= 5 ? left.truncatedTo(ChronoUnit.MINUTES) : left) + " left"
                + (count.measured() ? "" : " by the plan");
    }

    private List<String> table(List<RunState.Row> rows, int room) {
        if (rows.isEmpty() || room < 1) {
            return List.of();
        }
        if (room < 4) {
            return List.of(summary("Nodes under way: ", rows));
        }
        int names = columnWidth(rows.stream().map(row -> row.nodeUpgrade().node()), "NODE", width() / 3);
        List<String> lines =
                new ArrayList<>(List.of("", line(Tone.DIM, cells(names, "NODE", "STEP", "FOR", "PODS", ""))));
        List<String> roomy =
                rows.stream().flatMap(row -> row(row, names, true).stream()).toList();
        if (lines.size() + roomy.size() <= room) {
            lines.addAll(roomy);
            return lines;
        }
        // Not every row fits, so the stuck nodes come first, and then those longest at their step.
        List<RunState.Row> urgent = rows.stream()
                .sorted(Comparator.comparing((RunState.Row row) -> !isStuck(row))
                        .thenComparing(RunState.Row::since))
                .toList();
        for (int i = 0; i < urgent.size(); i++) {
            if (lines.size() == room - 1 && i < urgent.size() - 1) {
                lines.add(summary("and " + (urgent.size() - i) + " more: ", urgent.subList(i, urgent.size())));
                break;
            }
            List<String> full = row(urgent.get(i), names, true);
            boolean explains = (i == 0 || isStuck(urgent.get(i))) && lines.size() + full.size() < room;
            lines.addAll(explains ? full : row(urgent.get(i), names, false));
        }
        return lines;
    }

    private List<String> row(RunState.Row row, int names, boolean explains) {
        NodeUpgrade nodeUpgrade = row.nodeUpgrade();
        boolean waits = !row.waits().isEmpty();
        String note =
                waits && !explains ? "for " + row.waits().get(0).what().reason() : StepDescriptions.of(nodeUpgrade);
        String step = Words.of(nodeUpgrade.step());
        String cells = cells(names, nodeUpgrade.node(), step, since(row.since()), String.valueOf(row.pods()), note);
        List<String> lines = new ArrayList<>(List.of(line(isStuck(row) ? Tone.YELLOW : Tone.PLAIN, cells)));
        if (waits && explains) {
            lines.addAll(explained(INDENT, row.waits().get(0), row.waits().size() - 1));
        }
        return lines;
    }

    private List<String> explained(String indent, RunState.Waited waited, int others) {
        Wait wait = waited.what();
        Finding finding = wait.finding();
        String clock = since(waited.since())
                + (wait.limit().equals(Wait.UNLIMITED) || wait.isForWindow() ? "" : " of " + brief(wait.limit()));
        String text = "Waiting (" + clock + ") for " + wait.reason() + (others == 0 ? "" : " (+" + others + " more)");
        List<String> lines = new ArrayList<>(wrapped(finding == null ? Tone.DIM : Tone.YELLOW, indent, text));
        if (finding != null) {
            lines.addAll(wrapped(Tone.YELLOW, indent, finding.object() + ": " + finding.message()));
        }
        return lines;
    }

    private String summary(String lead, List<RunState.Row> rows) {
        Map<NodeUpgrade.Step, Integer> counts = new TreeMap<>();
        rows.forEach(row -> counts.merge(row.nodeUpgrade().step(), 1, Integer::sum));
        StringJoiner text = new StringJoiner(", ", lead, "");
        counts.forEach((step, count) -> text.add(count + " " + Words.of(step)));
        return line(Tone.DIM, text.toString());
    }

    private List<String> foot(List<Probed> probes) {
        if (probes.isEmpty()) {
            return List.of();
        }
        List<Probed> shown = probes.stream()
                .sorted(Comparator.comparing((Probed probe) -> !probe.last().failed())
                        .thenComparing(probe -> probe.failed() == 0)
                        .thenComparing(probe -> probe.last().url()))
                .limit(Math.max(1, size.rows() / 4))
                .toList();
        int urls = columnWidth(shown.stream().map(probe -> probe.last().url()), "PROBE", width() - 36);
        String columns = "%-" + urls + "s  %7s  %6s  %s";
        String more = probes.size() > shown.size() ? " (" + shown.size() + " of " + probes.size() + ")" : "";
        List<String> lines = new ArrayList<>(List.of(
                "", line(Tone.DIM, String.format(Locale.ROOT, columns, "PROBE" + more, "SENT", "FAILED", "LATEST"))));
        for (Probed probe : shown) {
            Sample last = probe.last();
            Tone tone = last.failed() ? Tone.RED : probe.failed() > 0 ? Tone.YELLOW : Tone.PLAIN;
            String latest =
                    last.failed() ? last.failure() : Math.max(1, last.took().toMillis()) + "ms";
            String url = elided(last.url(), urls);
            lines.add(line(tone, String.format(Locale.ROOT, columns, url, probe.sent(), probe.failed(), latest)));
        }
        return lines;
    }

    private static int columnWidth(Stream<String> cells, String heading, int most) {
        return Math.min(Math.max(8, most), cells.mapToInt(String::length).reduce(heading.length(), Math::max));
    }

    private static boolean isStuck(RunState.Row row) {
        return !row.waits().isEmpty() && row.waits().get(0).what().finding() != null;
    }

    private String cells(int names, String node, String step, String time, String pods, String note) {
        String columns = "%-" + names + "s  %-9s %6s  %4s  %s";
        return String.format(Locale.ROOT, columns, elided(node, names), step, time, pods, note)
                .stripTrailing();
    }

    private String since(Instant then) {
        return brief(Duration.between(then, now));
    }

    /** The text on two lines at most. */
    private List<String> wrapped(Tone tone, String indent, String text) {
        String whole = indent + PlainText.line(text);
        int space = whole.lastIndexOf(' ', width());
        if (whole.length() <= width() || space < width() / 2) {
            return List.of(line(tone, whole));
        }
        return List.of(line(tone, whole.substring(0, space)), line(tone, indent + INDENT + whole.substring(space + 1)));
    }

    private String line(Tone tone, String text) {
        return paint(tone, cut(text, width()));
    }

    private String cut(String text, int most) {
        String plain = PlainText.line(text);
        return plain.codePointCount(0, plain.length()) <= most
                ? plain
                : plain.substring(0, plain.offsetByCodePoints(0, most - 1)) + ellipsis();
    }

    /** Names differ at their start on some clouds, and at their end on others. */
    private String elided(String name, int most) {
        String plain = PlainText.line(name);
        int tail = (most - 1) / 3;
        return plain.length() <= most
                ? plain
                : plain.substring(0, most - 1 - tail) + ellipsis() + plain.substring(plain.length() - tail);
    }

    private String ellipsis() {
        return unicode ? "…" : "~";
    }

    private String paint(Tone tone, String text) {
        return colours && !tone.code.isEmpty() ? "\033[" + tone.code + "m" + text + "\033[m" : text;
    }
}
