package dev.replank.cli;

import dev.replank.model.Request;
import dev.replank.platform.Platform;
import java.util.List;

/** Whoever makes one cluster's machines, as the flags or its nodes say. It serves one command, or one run of the operator. */
interface Maker extends AutoCloseable {

    PlatformName name();

    /** What a request gets where its flags are silent. */
    RequestOptions.Defaults defaults();

    /** Refuses what it cannot do, and asks nobody. */
    void check(Request request);

    /**
     * Asks the platform about the request. From then on nodes are read with its rulings, so the cluster is read afterwards.
     *
     * @param optional whether a plan may do without the answer
     */
    Advice consult(Request request, boolean optional);

    /** The platform for a run that is about to begin. It refuses an upgrade that began with what this run lacks. */
    Platform open(Request request);

    /** What the platform had to tell the user during the run. */
    default List<String> lastWords() {
        return List.of();
    }

    @Override
    default void close() {}
}
