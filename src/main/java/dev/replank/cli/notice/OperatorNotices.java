package dev.replank.cli.notice;

import dev.replank.api.HaltReason;
import dev.replank.api.Upgrade;
import dev.replank.cli.render.NextSteps;
import dev.replank.cluster.Invocation;
import dev.replank.engine.Halt;
import dev.replank.engine.RunEvent;
import dev.replank.operator.Operator;
import dev.replank.plan.Plan;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.RunOutcome;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Adds notices to the operator's log. The operator tries an Upgrade again and again, so each kind of notice is sent once for
 * each generation of its spec.
 */
public final class OperatorNotices implements Operator.Listener {
    private final Operator.Listener log;
    private final NoticeSender webhook;
    private final RunNotices notices;
    private final Set<String> sent = new HashSet<>();
    private String generation = "";

    public OperatorNotices(Operator.Listener log, NoticeSender webhook, String context, Invocation invocation) {
        this.log = log;
        this.webhook = webhook;
        notices = new RunNotices(context, invocation, NextSteps::throughOperator);
    }

    @Override
    public void running(ActiveRun run, Upgrade upgrade, @Nullable Plan plan) {
        log.running(run, upgrade, plan);
        post(upgrade, notices.start(upgrade));
        run.onEvent(notices.inMidRun(upgrade, notice -> post(upgrade, notice)));
    }

    @Override
    public void ended(RunOutcome.Ended run) {
        Halt halt = run.result().halt();
        // After a hand-over nobody has anything to do, and the next replica says that it has resumed.
        if (halt == null
                || halt.reason() != HaltReason.HANDED_OVER
                || !run.result().released().isEmpty()) {
            post(run.upgrade(), notices.end(run));
        }
        log.ended(run);
    }

    @Override
    public void needsUser(Upgrade upgrade, String reason, String message) {
        post(upgrade, notices.blocked(upgrade, reason, message));
    }

    @Override
    public void notice(String line) {
        log.notice(line);
    }

    @Override
    public void see(RunEvent event) {
        log.see(event);
    }

    @Override
    public void planned(Plan plan) {
        log.planned(plan);
    }

    private void post(Upgrade upgrade, Notice notice) {
        String current = upgrade.uid() + " " + upgrade.generation();
        if (!current.equals(generation)) {
            generation = current;
            sent.clear();
        }
        if (sent.add(
                notice.event() + " " + notice.reason() + " " + notice.state().equals(RunNotices.HALTING))) {
            webhook.post(notice.json().toString());
        }
    }
}
