package dev.replank.cli.notice;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.text.PlainText;
import dev.replank.text.Redactor;
import dev.replank.text.Words;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/**
 * One event of a run, as a chat channel and a script are told of it.
 *
 * @param state replank's own word for how the run stands, such as {@code paused}
 * @param upgrade the Upgrade's name, or that of a run of {@code follow}; empty if there is neither
 * @param reason the halt's or the refusal's code; empty if there is none
 * @param cause lines that may hold text from the cluster
 * @param next the lines of shell to run next, in order
 */
record Notice(
        Event event,
        String state,
        String context,
        String upgrade,
        String reason,
        List<String> cause,
        List<String> next) {
    private static final int MOST_LINES = 8;

    enum Event {
        START,
        WAIT,
        HALT,
        END,
        /** The last line of {@code -o json}. No channel gets it. */
        RESULT
    }

    Notice {
        cause = cause.stream()
                .flatMap(text -> PlainText.lines(text).stream())
                .map(Redactor::line)
                .distinct()
                .limit(MOST_LINES)
                .toList();
    }

    ObjectNode json() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("event", Words.of(event))
                .put("time", Instant.now().truncatedTo(ChronoUnit.SECONDS).toString())
                .put("state", state)
                .put("context", context)
                .put("upgrade", upgrade)
                .put("reason", reason)
                .put("cause", String.join("\n", cause));
        ArrayNode commands = json.putArray("next");
        next.forEach(commands::add);
        return event == Event.RESULT ? json : json.put("text", text());
    }

    /** All but replank's own words stand in code spans or blocks, which Slack and Markdown write alike. */
    String text() {
        String text = "replank: " + state.replace('-', ' ') + ". Upgrade "
                + (upgrade.isEmpty() ? "" : ChatText.span(upgrade) + " ") + "in context " + ChatText.span(context)
                + ".";
        if (!cause.isEmpty()) {
            text += "\n" + ChatText.block(cause);
        }
        return next.isEmpty() ? text : text + "\nNext:\n" + ChatText.commands(next);
    }
}
