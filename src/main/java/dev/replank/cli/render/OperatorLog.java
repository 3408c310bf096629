package dev.replank.cli.render;

import dev.replank.api.Upgrade;
import dev.replank.engine.RunEvent;
import dev.replank.kube.client.Connection;
import dev.replank.operator.Operator;
import dev.replank.plan.Plan;
import dev.replank.text.PlainText;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.RunOutcome;
import java.io.PrintWriter;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The operator's stderr. It puts the time before each line that lacks one, and never shows the live view. */
public final class OperatorLog extends PrintWriter {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss ", Locale.ROOT);
    private static final Pattern STAMPED = Pattern.compile("\\d\\d:\\d\\d:\\d\\d ");

    public OperatorLog(PrintWriter err) {
        super(err, true);
    }

    public Operator.Listener listener(Connection connection) {
        return new Operator.Listener() {
            @Override
            public void notice(String line) {
                println(line);
            }

            @Override
            public void see(RunEvent event) {
                StackTraces.OF_SIMULATION.see(event);
            }

            @Override
            public void planned(Plan plan) {
                plan.findings().forEach(finding -> HaltReport.lines(finding).forEach(this::notice));
            }

            @Override
            public void running(ActiveRun run, Upgrade upgrade, @Nullable Plan plan) {
                RunDisplay.open(OperatorLog.this, run.view(), upgrade, plan).follow(run);
            }

            @Override
            public void ended(RunOutcome.Ended run) {
                new RunPrinter(OperatorLog.this, OperatorLog.this, connection.invocation(), NextSteps::throughOperator)
                        .print(run, connection);
            }
        };
    }

    @Override
    public void println(String line) {
        super.println((STAMPED.matcher(line).lookingAt() ? "" : TIME.format(LocalTime.now(ZoneId.systemDefault())))
                + PlainText.line(line));
    }
}
