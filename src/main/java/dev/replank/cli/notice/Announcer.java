package dev.replank.cli.notice;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Upgrade;
import dev.replank.cli.render.Commands;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.NextSteps;
import dev.replank.cluster.Invocation;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.FollowRunner;
import dev.replank.upgrade.OwnPod;
import dev.replank.upgrade.RunOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives the events of one command to the webhook and to {@code -o json}, where either was asked for. */
public final class Announcer {
    private final @Nullable NoticeSender webhook;
    private final Consumer<JsonNode> lines;
    private RunNotices notices = new RunNotices("", Invocation.NONE, NextSteps::of);
    private @Nullable Notice last;
    private final ObjectNode extras = JsonNodeFactory.instance.objectNode();

    public Announcer(@Nullable NoticeSender webhook, Consumer<JsonNode> lines) {
        this.webhook = webhook;
        this.lines = lines;
    }

    /** The commands in a notice always name the context, as the reader's current one may be another. */
    public void aimAt(String context, Invocation given) {
        List<String> cluster = new ArrayList<>(given.cluster());
        if (!cluster.contains("--context") && OwnPod.of(System.getenv()) == null) {
            Commands.add(cluster, "--context", context);
        }
        notices = new RunNotices(context, new Invocation(cluster, given.platform(), given.run()), NextSteps::of);
    }

    public void running(ActiveRun run, Upgrade upgrade) {
        announce(notices.start(upgrade));
        run.onEvent(notices.inMidRun(upgrade, this::announce));
    }

    public void ended(RunOutcome.Ended run) {
        announce(notices.end(run));
    }

    public void followed(FollowRunner.Result result, boolean succeeded) {
        announce(notices.endOfFollow(result, succeeded));
    }

    /** There will be no run. Only the result tells of it. */
    public void notRun(String state, String reason, String cause) {
        last = new Notice(Notice.Event.RESULT, state, notices.context(), "", reason, List.of(cause), List.of());
    }

    public void failed(String cause) {
        Notice before = last;
        if (before == null || before.event() == Notice.Event.RESULT) {
            notRun("error", "", cause);
        } else if (before.event() == Notice.Event.START
                || before.reason().equals(RunNotices.INTERACTIVE)
                || before.state().equals(RunNotices.HALTING)) {
            announce(notices.failure(before.upgrade(), cause));
        }
    }

    public void addToResult(String field, JsonNode value) {
        extras.set(field, value);
    }

    /** Writes the result, and gives the webhook its last moments. */
    public void finish(int exitCode) {
        if (last == null && exitCode == ExitCode.DONE) {
            notRun("up-to-date", "", "");
        } else if (last == null) {
            notRun(exitCode == ExitCode.BLOCKED ? "blocked" : "error", "", "The cause is on stderr.");
        }
        Notice end = Objects.requireNonNull(last);
        lines.accept(new Notice(
                        Notice.Event.RESULT,
                        end.state(),
                        end.context(),
                        end.upgrade(),
                        end.reason(),
                        end.cause(),
                        end.next())
                .json()
                .put("exitCode", exitCode)
                .setAll(extras));
        if (webhook != null) {
            webhook.close();
        }
    }

    private void announce(Notice notice) {
        last = notice;
        JsonNode json = notice.json();
        lines.accept(json);
        if (webhook != null) {
            webhook.post(json.toString());
        }
    }

    /** A fleet stops at this cluster. If no run began here, nothing else would tell the channel so. */
    public void stopsFleet() {
        Notice before = last;
        if (before == null || before.event() == Notice.Event.RESULT) {
            announce(notices.fleetStop(before));
        }
    }
}
