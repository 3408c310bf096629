package dev.replank.model;

/** The {@code Upgrade} resource: the request is its spec, and the progress its status. */
public record Upgrade(Meta meta, Request request, Progress progress) implements ClusterObject {
    /** Its releases carry its name after this. */
    public static final String ACTOR = "upgrade/";

    @Override
    public Kind kind() {
        return Kind.UPGRADE;
    }

    public boolean finished() {
        return progress.phase().isFinal();
    }
}
