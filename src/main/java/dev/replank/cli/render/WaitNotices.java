package dev.replank.cli.render;

import dev.replank.cluster.Ref;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.rules.Finding;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Picks the waits worth a line: those that have lasted, have a new reason, or have not been mentioned for a minute. */
final class WaitNotices {
    static final Duration REMINDER = Duration.ofMinutes(1);
    private static final Duration FIRST_NOTICE = Duration.ofSeconds(5);
    private static final int MOST_AT_ONCE = 5;

    private record Key(Timer timer, Ref subject) {}

    private record Notice(String text, Instant at) {}

    private final Map<Key, RunState.Waited> watched = new LinkedHashMap<>();
    private final Map<Key, Notice> shown = new HashMap<>();

    /** Names the wait's subject once: most reasons already do. */
    static String sentence(String verb, Wait wait) {
        return wait.reason().contains(wait.subject().name())
                ? verb + " for " + wait.reason()
                : wait.subject() + ": " + verb.toLowerCase(Locale.ROOT) + " for " + wait.reason();
    }

    void update(List<Wait> waits, Instant now) {
        Map<Key, RunState.Waited> before = Map.copyOf(watched);
        watched.clear();
        for (Wait wait : waits) {
            Key key = new Key(wait.timer(), wait.subject());
            RunState.Waited last = before.get(key);
            watched.putIfAbsent(key, new RunState.Waited(wait, last == null ? now : last.since()));
        }
        shown.keySet().retainAll(watched.keySet());
    }

    /** The lines to print now, which then count as printed. */
    List<String> takeLines(Instant now) {
        List<String> lines = new ArrayList<>();
        watched.forEach((key, waited) -> {
            Wait wait = waited.what();
            Finding finding = wait.finding();
            String text = sentence("Waiting", wait)
                    + (finding == null ? "" : ". " + finding.object() + ": " + finding.message());
            Notice last = shown.get(key);
            Instant due = last == null
                    ? waited.since().plus(FIRST_NOTICE)
                    : last.at().plus(wait.isForWindow() ? wait.limit() : REMINDER);
            if (!now.isBefore(due) || (last != null && !last.text().equals(text))) {
                Duration lasted = Duration.between(waited.since(), now).truncatedTo(ChronoUnit.SECONDS);
                String limit = wait.limit().equals(Wait.UNLIMITED) || wait.isForWindow()
                        ? ""
                        : ", limit " + Durations.format(wait.limit());
                // Only the first few lines are shown, so a wait with a finding goes first.
                lines.add(finding == null ? lines.size() : 0, text + " (" + Durations.format(lasted) + limit + ")");
                shown.put(key, new Notice(text, now));
            }
        });
        int hidden = lines.size() - MOST_AT_ONCE;
        if (hidden > 1) {
            lines.subList(MOST_AT_ONCE, lines.size()).clear();
            lines.add("and " + hidden + " more waits");
        }
        return lines;
    }
}
