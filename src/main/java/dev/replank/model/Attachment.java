package dev.replank.model;

/**
 * A VolumeAttachment.
 *
 * @param volume the PersistentVolume's name; empty for an inline volume
 */
public record Attachment(Meta meta, String node, String volume) implements ClusterObject {
    @Override
    public Kind kind() {
        return Kind.ATTACHMENT;
    }
}
