package dev.replank.model;

/**
 * A PersistentVolumeClaim.
 *
 * @param volume empty until it is bound
 * @param shareable pods on several nodes may mount it: it asks for ReadWriteMany or ReadOnlyMany
 */
public record Claim(Meta meta, String volume, boolean shareable) implements ClusterObject {
    @Override
    public Kind kind() {
        return Kind.CLAIM;
    }
}
