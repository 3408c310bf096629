package dev.replank.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a run ended.
 *
 * @param halt null if it did its whole job
 * @param released the pods that it could neither move nor hand back
 */
public record Ending(@Nullable Halt halt, List<Pod> released) {
    public static final Ending DONE = new Ending(null, List.of());
}
