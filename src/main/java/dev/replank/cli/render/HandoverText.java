package dev.replank.cli.render;

import dev.replank.api.Upgrade;
import dev.replank.cluster.Invocation;
import dev.replank.kube.Driver;
import dev.replank.provider.PlatformFlags;
import dev.replank.upgrade.Handover;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says who drives an unfinished upgrade, and what a person should type next. */
public record HandoverText(Upgrade upgrade, Handover handover, Invocation invocation) {

    public List<String> driver() {
        Driver driver = handover.driver();
        List<String> lines = new ArrayList<>();
        lines.add(
                switch (driver.state()) {
                    case ALIVE -> "Driven by " + driver.name() + ", which is alive.";
                    case SILENT ->
                        "Its driver, " + driver.name() + ", is dead or cut off: it has stopped renewing the Lease."
                                + lastAlive(driver);
                    case NONE ->
                        "Nobody drives it."
                                + (driver.name().isEmpty() ? "" : " Its last driver was " + driver.name() + ".");
                    case UNKNOWN -> "Whether anybody drives it is not known. " + driver.trouble();
                });
        if (!handover.blocked().isEmpty()
                && !handover.blocked().equals(upgrade.status().message())) {
            lines.add("The operator cannot take it up: " + handover.blocked());
        }
        return lines;
    }

    /** Null while a driver is at work, or the operator has yet to begin. */
    public @Nullable NextSteps next() {
        if (handover.driver().state() == Driver.State.ALIVE || (handover.awaitsOperator() && !upgrade.hasBegun())) {
            return null;
        }
        return isByOperator()
                ? NextSteps.throughOperator(upgrade, invocation)
                : NextSteps.of(upgrade, new Invocation(invocation.cluster(), handover.platformFlags(), List.of()));
    }

    /** The flags in {@link #next} whose values the user must fill in. */
    public List<String> placeholders() {
        return next() == null || isByOperator() ? List.of() : PlatformFlags.placeholders(handover.platformFlags());
    }

    public List<String> advice() {
        NextSteps next = next();
        List<String> lines = new ArrayList<>();
        if (handover.driver().state() == Driver.State.ALIVE) {
            return upgrade.spec().controls().paused()
                    ? List.of("To see it stop, and then the next command: " + invocation.replank("status", "--watch"))
                    : List.of("To stop it after the nodes under way: " + invocation.replank("pause"));
        }
        if (handover.awaitsOperator()) {
            lines.add(
                    handover.blocked().isEmpty()
                            ? "A running operator takes it up by itself. To see whether there is one: "
                                    + invocation.kubectl("get", "pods", "-A", "-l", "app.kubernetes.io/name=replank")
                            : "The operator tries again by itself.");
        }
        if (next != null) {
            if (handover.awaitsOperator()) {
                lines.add("Without the operator:");
            }
            lines.addAll(next.lines());
        }
        if (!placeholders().isEmpty()) {
            lines.add("Fill in " + String.join(", ", placeholders()) + " as the last run had "
                    + (placeholders().size() == 1 ? "it" : "them") + ": the cluster stores no path or login.");
        }
        return lines;
    }

    /** An edit of the spec is of no use where the operator wants to drive already, and does not. */
    private boolean isByOperator() {
        return handover.operated() && !handover.awaitsOperator();
    }

    private static String lastAlive(Driver driver) {
        return driver.silence() == null
                ? ""
                : " It was last alive " + Frame.brief(driver.silence()) + " ago, at " + driver.lastAlive() + ".";
    }
}
