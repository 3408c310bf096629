package dev.replank.model;

/** A HorizontalPodAutoscaler. */
public record Autoscaler(Meta meta, Ref target, boolean onMemory) implements ClusterObject {
    @Override
    public Kind kind() {
        return Kind.AUTOSCALER;
    }
}
