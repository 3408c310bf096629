package dev.replank.model;

/** The {@code Upgrade} resource: the request is its spec, and the progress its status. */
public record Upgrade(Meta meta, Request request, Progress progress) implements ClusterObject {
    /** Its releases carry its name after this. */
    public static final String ACTOR = "upgrade/";

    @Override
    public Kind kind() {
        return Kind.UPGRADE;
    }

    /** A rollback, once asked for, cannot be turned round again, unless it was asked for too late. */
    public boolean isCarriedOnBy(Request other) {
        return request.sameJobAs(other)
                && (other.steering().rollback() || !request.steering().rollback() || isPastReturn());
    }

    /** Whether it has come so far that it can only go on. */
    public boolean isPastReturn() {
        return progress.isPastReturn() || (request.pace().strategy() == Strategy.PLATFORM && hasBegun());
    }

    /** Whether a driver has looked at the cluster and recorded its start. */
    public boolean hasBegun() {
        return progress.start() != null;
    }

    public boolean finished() {
        return progress.phase().isFinal();
    }
}
