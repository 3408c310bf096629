package dev.replank.cluster;

import dev.replank.text.Durations;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A node.
 *
 * @param bootId empty if the node reports none
 * @param pressures the conditions besides Ready that signal a fault now, such as {@code DiskPressure}
 * @param providerId empty if it has none
 * @param drift as the store that holds the node has assessed it
 */
public record Node(
        ObjectMeta meta,
        boolean cordoned,
        List<Taint> taints,
        Resources allocatable,
        Version kubelet,
        String bootId,
        Readiness readiness,
        List<String> pressures,
        String providerId,
        OperatingSystem os,
        DriftStatus drift)
        implements ClusterObject {

    /** The Ready condition: True, False, or Unknown. A node without the condition is not ready. */
    public enum Readiness {
        READY,
        NOT_READY,
        UNREACHABLE
    }

    /** As the kubelet reports it, for people. No rule reads it. */
    public record OperatingSystem(String image, String kernel) {}

    /** A node that no provider knows. */
    public Node(
            ObjectMeta meta,
            boolean cordoned,
            List<Taint> taints,
            Resources allocatable,
            Version kubelet,
            String bootId,
            Readiness readiness,
            List<String> pressures) {
        this(
                meta,
                cordoned,
                taints,
                allocatable,
                kubelet,
                bootId,
                readiness,
                pressures,
                "",
                new OperatingSystem("", ""),
                DriftStatus.NONE);
    }

    @Override
    public Kind kind() {
        return Kind.NODE;
    }

    public boolean ready() {
        return readiness == Readiness.READY;
    }

    /** Empty if it has none. */
    public String zone() {
        return labels().getOrDefault(Labels.ZONE, labels().getOrDefault(Labels.OLD_ZONE, ""));
    }

    /** Empty if it is not known. */
    public String image() {
        String labeled = KnownConventions.first(platform -> platform.imageOf(this));
        return labeled != null ? labeled : meta.annotations().getOrDefault(Annotations.IMAGE, "");
    }

    /** The time since it registered, or since replank last patched it in place. */
    public Duration ageAt(Instant now) {
        Duration sinceCreated = Duration.between(meta.created(), now);
        String patched = meta.annotations().get(Annotations.PATCHED);
        try {
            return patched == null
                    ? sinceCreated
                    : Durations.shorter(sinceCreated, Duration.between(Instant.parse(patched), now));
        } catch (DateTimeException garbled) {
            return sinceCreated;
        }
    }

    public boolean isControlPlane() {
        return labels().containsKey(Labels.CONTROL_PLANE)
                || labels().containsKey(Labels.OLD_CONTROL_PLANE)
                || labels().containsKey(Labels.ETCD);
    }

    public Node withMeta(ObjectMeta changed) {
        return new Node(
                changed, cordoned, taints, allocatable, kubelet, bootId, readiness, pressures, providerId, os, drift);
    }

    public Node withCordon(boolean changed) {
        return new Node(
                meta, changed, taints, allocatable, kubelet, bootId, readiness, pressures, providerId, os, drift);
    }

    public Node withTaints(List<Taint> changed) {
        return new Node(
                meta, cordoned, changed, allocatable, kubelet, bootId, readiness, pressures, providerId, os, drift);
    }

    public Node withReadiness(Readiness changed) {
        return new Node(
                meta, cordoned, taints, allocatable, kubelet, bootId, changed, pressures, providerId, os, drift);
    }

    public Node withDrift(DriftStatus changed) {
        return new Node(
                meta, cordoned, taints, allocatable, kubelet, bootId, readiness, pressures, providerId, os, changed);
    }

    /** The same node after a boot. */
    public Node running(Version version, String boot, Readiness state) {
        return new Node(meta, cordoned, taints, allocatable, version, boot, state, List.of(), providerId, os, drift);
    }

    /** The same node as it will be in service again: Ready, uncordoned and free of temporary taints. */
    public Node inService() {
        List<Taint> permanent = taints.stream()
                .filter(taint -> !taint.isCondition() && !taint.key().equals(Taint.OUTDATED.key()))
                .toList();
        return new Node(
                meta,
                false,
                permanent,
                allocatable,
                kubelet,
                bootId,
                Readiness.READY,
                List.of(),
                providerId,
                os,
                drift);
    }

    /** Another machine like this one, under a name of its own. */
    public Node twin(String name, String uid, Instant created) {
        ObjectMeta identity =
                ObjectMeta.of("", name, uid, created).withLabels(labels()).withLabel(Labels.HOSTNAME, name);
        return new Node(
                identity, false, inService().taints(), allocatable, kubelet, bootId, Readiness.READY, List.of());
    }
}
