package dev.replank.model;

/** A namespace, for its labels. */
public record Namespace(Meta meta) implements ClusterObject {
    @Override
    public Kind kind() {
        return Kind.NAMESPACE;
    }
}
