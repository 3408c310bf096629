package dev.replank.cli.render;

import dev.replank.text.PlainText;
import dev.replank.upgrade.ClusterStatus;
import java.io.PrintWriter;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Shows {@code status --watch}: redrawn in place on a terminal, and elsewhere as a timestamped line for each change. */
public final class StatusDisplay {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss ", Locale.ROOT);

    private final PrintWriter err;
    private final @Nullable Screen screen;
    private List<String> shown = List.of();

    public StatusDisplay(PrintWriter err) {
        this.err = err;
        screen = Terminal.mayRedraw(err) && Screen.measure() != null ? new Screen(err) : null;
    }

    public void show(ClusterStatus status) {
        List<String> lines =
                StatusText.lines(status).stream().map(PlainText::line).toList();
        if (screen == null) {
            Set<String> before = shown.stream().map(StatusDisplay::withoutAge).collect(Collectors.toSet());
            String time = TIME.format(LocalTime.now(ZoneId.systemDefault()));
            lines.stream().filter(line -> !before.contains(withoutAge(line))).forEach(line -> err.println(time + line));
        } else if (!lines.equals(shown)) {
            screen.draw(
                    List.of(), fitted(lines, Objects.requireNonNullElse(Screen.measure(), new Screen.Size(80, 24))));
        }
        shown = lines;
    }

    public void notice(String line) {
        if (screen != null) {
            screen.draw(List.of(PlainText.line(line)), List.of());
            shown = List.of();
        } else {
            err.println(PlainText.line(line));
        }
    }

    /** Makes way for the last status. */
    public void erase() {
        if (screen != null) {
            screen.draw(List.of(), List.of());
        }
    }

    /** Wraps the lines, as the screen does not. */
    static List<String> fitted(List<String> lines, Screen.Size size) {
        Pattern row = Pattern.compile(".{1," + Math.max(1, size.columns() - 1) + "}");
        return lines.stream()
                .flatMap(line -> row.matcher(line).results().map(MatchResult::group))
                .limit(Math.max(1, size.rows() - 2))
                .toList();
    }

    /** A driver's silence grows by the second, which is no news. */
    private static String withoutAge(String line) {
        return line.replaceFirst("alive \\w+ ago", "");
    }
}
