package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.Notes;
import dev.replank.kube.Upgrades;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.platform.Platform;
import dev.replank.platform.cloud.Hosted;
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

    /** The platform for a run that is about to begin. */
    Platform open(Request request);

    /** What the platform had to tell the user during the run. */
    default List<String> lastWords() {
        return List.of();
    }

    @Override
    default void close() {}

    /**
     * Refuses to carry on what another platform began, whose machines and changes this one would know nothing of.
     *
     * @param name empty for the user's own means, which leave no note
     */
    static void requireTheSame(Connection connection, String name) {
        Upgrade unfinished = new Upgrades(connection).unfinished();
        if (unfinished == null || !unfinished.hasBegun()) {
            return;
        }
        String began = new Notes(connection).get(Hosted.NOTE).orElse("");
        if (!began.equals(name)) {
            throw new BadInput(
                    unfinished.ref() + " began with another platform, and only that one can carry it on. Give "
                            + (began.isEmpty()
                                    ? "the --hooks or --platform that it began with."
                                    : "--platform " + began + "."));
        }
    }
}
