package dev.replank.rules.scheduling;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodVolume;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.PersistentVolume;
import dev.replank.cluster.storage.Pvc;
import dev.replank.rules.Replicas;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The volumes that a new pod would attach, against each node's limit for their CSI driver. As in the scheduler, a volume that several pods share counts once. */
final class VolumeSlots {
    private record Attachment(String driver, String volume) {}

    private final SchedulingSnapshot snapshot;
    private final List<Attachment> wanted;

    VolumeSlots(SchedulingSnapshot snapshot, Pod pod) {
        this.snapshot = snapshot;
        this.wanted = pod.spec().volumes().isEmpty()
                ? List.of()
                : attachmentsOf(snapshot.view(), pod, "new").distinct().toList();
    }

    /** The slots that the pod would take on the node, for the drivers that have a limit there. */
    Resources neededOn(Node node) {
        Map<String, Integer> limits = wanted.isEmpty() ? Map.of() : snapshot.attachLimitsOf(node);
        if (limits.isEmpty()) {
            return Resources.NONE;
        }
        Set<Attachment> attached = attachedTo(snapshot, node);
        return new Resources(
                0,
                0,
                0,
                wanted.stream()
                        .filter(each -> limits.containsKey(each.driver()) && !attached.contains(each))
                        .collect(Collectors.groupingBy(Attachment::driver, Collectors.counting())));
    }

    /** The slots that are free on the node, each driver's as a resource of its name. */
    static Resources freeOn(SchedulingSnapshot snapshot, Node node) {
        Map<String, Long> free = new HashMap<>();
        snapshot.attachLimitsOf(node).forEach((driver, limit) -> free.put(driver, (long) limit));
        if (!free.isEmpty()) {
            attachedTo(snapshot, node)
                    .forEach(each -> free.computeIfPresent(each.driver(), (driver, count) -> count - 1));
        }
        return new Resources(0, 0, 0, free);
    }

    @Nullable
    FilterFailure filter(Node node) {
        Resources needed = neededOn(node);
        String driver = needed.others().isEmpty() ? null : needed.exceeding(freeOn(snapshot, node));
        return driver == null ? null : new FilterFailure(FilterFailure.Cause.VOLUME_SLOTS, () -> driver);
    }

    private static Set<Attachment> attachedTo(SchedulingSnapshot snapshot, Node node) {
        return snapshot.placedOn(node)
                .filter(pod -> !pod.spec().volumes().isEmpty())
                .flatMap(pod -> attachmentsOf(snapshot.view(), pod, pod.uid()))
                .collect(Collectors.toSet());
    }

    /** {@code instance} tells one pod's ephemeral volumes from another's. */
    private static Stream<Attachment> attachmentsOf(View view, Pod pod, String instance) {
        return pod.spec().volumes().stream().map(volume -> switch (volume.source()) {
            case CLAIM ->
                new Attachment(
                        driverOf(view, view.get(Ref.of(Kind.CLAIM, pod.namespace(), volume.name()), Pvc.class)),
                        pod.namespace() + "/" + volume.name());
            case EPHEMERAL ->
                new Attachment(driverOf(view, ephemeralClaimOf(view, pod, volume)), instance + "/" + volume.name());
            case DISK, CSI_DISK, HOST_PATH ->
                new Attachment(volume.driver(), Replicas.ownerOf(view, pod) + "/" + volume.name());
        });
    }

    /** A pod in a simulation has no claim of its own, so a sibling's shows the driver. */
    private static @Nullable Pvc ephemeralClaimOf(View view, Pod pod, PodVolume volume) {
        Pvc own = view.get(Ref.of(Kind.CLAIM, pod.namespace(), pod.name() + "-" + volume.name()), Pvc.class);
        OwnerReference controller = pod.meta().controller();
        return own != null || controller == null
                ? own
                : view.inNamespace(Kind.CLAIM, Pvc.class, pod.namespace()).stream()
                        .filter(claim -> claim.name().startsWith(controller.name() + "-")
                                && claim.name().endsWith("-" + volume.name()))
                        .findFirst()
                        .orElse(null);
    }

    private static String driverOf(View view, @Nullable Pvc claim) {
        return claim != null && view.get(Ref.of(Kind.VOLUME, "", claim.volume())) instanceof PersistentVolume volume
                ? volume.driver()
                : "";
    }
}
