package dev.replank.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the loop tells whoever shows or records a run. It does so on its own thread, where the view may be read. */
public sealed interface Event {
    record Began(Action action) implements Event {}

    record Ended(Action action, Outcome outcome) implements Event {}

    /** The view has changed. There is nothing before an addition, and nothing after a removal. */
    record Changed(@Nullable ClusterObject before, @Nullable ClusterObject after) implements Event {}

    /** The view holds a fresh list of this kind, whose changes are not told one by one. */
    record Relisted(Kind kind) implements Event {}

    /** A pod that the run evicted or deleted has disappeared. */
    record Gone(Pod pod) implements Event {}

    /** Everything that is waited for now. Sent whenever that changes. */
    record Waiting(List<Wait> waits) implements Event {}

    /** The run goes ahead despite this. Sent once for each. */
    record Warned(Finding finding) implements Event {}

    /** The run has begun to hand pods back and lift its marks. */
    record Stopping(Halt halt) implements Event {}

    /** replank itself has thrown. */
    record Defect(Throwable cause) implements Event {}

    record Suspended(String reason) implements Event {}

    record Resumed() implements Event {}
}
