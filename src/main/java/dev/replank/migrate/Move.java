package dev.replank.migrate;

import dev.replank.kube.Rollable;
import dev.replank.model.BadInput;
import dev.replank.model.Kind;
import dev.replank.model.Ref;
import dev.replank.model.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What is asked of one workload.
 *
 * @param change in the direction of travel, so the reverse of the annotation's in an undo
 */
public record Move(Rollable subject, SelectorChange change, boolean undo) {
    /** Null if its selector is as wanted already. */
    public static @Nullable Move to(Rollable subject, Map<String, String> wanted) {
        Note note = Note.on(subject.workload());
        SelectorChange change = SelectorChange.setting(wanted, subject.nodeSelector());
        if (!change.isMadeIn(subject.nodeSelector())) {
            return new Move(subject, change, false);
        }
        if (note == null || note.phase() == Note.Phase.MOVED) {
            return null;
        }
        boolean returning = note.phase() == Note.Phase.RETURNING;
        SelectorChange begun = returning ? note.change().reversed() : note.change();
        return begun.isMadeIn(subject.nodeSelector()) ? new Move(subject, begun, returning) : null;
    }

    /** Null if there is nothing to undo. The labels, if there are any, must be those that it was migrated to. */
    public static @Nullable Move back(Rollable subject, Map<String, String> named) {
        Note note = Note.on(subject.workload());
        if (note != null && !named.isEmpty() && !named.equals(note.change().to())) {
            throw new BadInput(subject.workload().ref() + " was migrated to "
                    + note.change().destination() + ". To undo that, leave out --node-selector.");
        }
        return note == null ? null : new Move(subject, note.change().reversed(), true);
    }

    public Workload workload() {
        return subject.workload();
    }

    public Ref ref() {
        return workload().ref();
    }

    /** The words that name it on a command line. */
    List<String> arguments() {
        return List.of(ref().kind().toLowerCase(Locale.ROOT) + "/" + ref().name(), "-n", ref().namespace());
    }

    /** Whether the rollout that it may be in is an earlier run's. */
    boolean resumes() {
        Note note = Note.on(workload());
        return note != null
                && note.phase() != Note.Phase.MOVED
                && (note.phase() == Note.Phase.MOVING
                                ? note.change()
                                : note.change().reversed())
                        .isMadeIn(subject.nodeSelector());
    }

    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (workload().replicas() > 0 && subject.maxUnavailable() >= workload().replicas()) {
            String cause = workload().rollout().recreate()
                    ? "its strategy is Recreate"
                    : workload().kind() == Kind.STATEFUL_SET && workload().replicas() == 1
                            ? "its only pod stops before the next starts"
                            : "its rollout may stop every pod at once";
            warnings.add(ref() + " will be down while it moves: " + cause + ".");
        }
        if (!subject.keeper().isEmpty()) {
            warnings.add(ref() + " is applied by " + subject.keeper()
                    + ", which may revert the selector. Change it at its source too: see --print-patch.");
        }
        return warnings;
    }

    /** A strategic merge patch in YAML. Names and labels hold nothing that needs escaping. */
    public String patch() {
        return String.join(
                        "\n",
                        "apiVersion: apps/v1",
                        "kind: " + ref().kind(),
                        "metadata:",
                        "  name: \"" + ref().name() + "\"",
                        "  namespace: \"" + ref().namespace() + "\"",
                        "spec:",
                        "  template:",
                        "    spec:",
                        "      nodeSelector:",
                        "")
                + change.keys().stream()
                        .map(key -> "        \"" + key + "\": "
                                + (change.to().containsKey(key)
                                        ? "\"" + change.to().get(key) + "\""
                                        : "null") + "\n")
                        .collect(Collectors.joining());
    }
}
