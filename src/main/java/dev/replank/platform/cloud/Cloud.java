package dev.replank.platform.cloud;

import dev.replank.model.Action;
import dev.replank.model.Outcome;

/** One cluster on its platform. Each method may throw {@link CloudError}, and calls may come from several threads at once. */
public interface Cloud extends AutoCloseable {

    /** What the platform says of the site's request. It changes nothing, and is asked again by each process. */
    Inventory inventory() throws InterruptedException;

    /** What the cluster could be upgraded to. */
    Offer offer() throws InterruptedException;

    /**
     * As {@link dev.replank.platform.Platform#call}. After a crash, an error or a stale answer the same call comes again,
     * perhaps from another process, and must then act at most once in all.
     */
    Outcome call(Action.Call call) throws InterruptedException;

    @Override
    default void close() {}
}
