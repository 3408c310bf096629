package dev.replank.cluster;

import java.util.List;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Asks the {@link NodeConventions} of every platform, so that no rule knows a platform's labels. */
public final class KnownConventions {
    private static final List<NodeConventions> ALL = ServiceLoader.load(
                    NodeConventions.Source.class, NodeConventions.class.getClassLoader())
            .findFirst()
            .orElseThrow()
            .all();

    public static final List<String> POOL_LABELS =
            ALL.stream().flatMap(platform -> platform.poolLabels().stream()).toList();

    private KnownConventions() {}

    /** The first answer that any platform has; else null. */
    public static <T> @Nullable T first(Function<NodeConventions, @Nullable T> question) {
        for (NodeConventions platform : ALL) {
            T answer = question.apply(platform);
            if (answer != null) {
                return answer;
            }
        }
        return null;
    }

    public static boolean any(Predicate<NodeConventions> question) {
        return ALL.stream().anyMatch(question);
    }
}
