package dev.replank.cluster;

import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of object that replank reads. */
public enum Kind {
    NODE("Node"),
    POD("Pod"),
    DEPLOYMENT("Deployment"),
    REPLICA_SET("ReplicaSet"),
    STATEFUL_SET("StatefulSet"),
    DAEMON_SET("DaemonSet"),
    REPLICATION_CONTROLLER("ReplicationController"),
    JOB("Job"),
    /** Argo's. It is read wherever pods are moved, but never required. */
    ROLLOUT("Rollout"),
    BUDGET("PodDisruptionBudget"),
    SERVICE("Service"),
    NETWORK_POLICY("NetworkPolicy"),
    CLAIM("PersistentVolumeClaim"),
    VOLUME("PersistentVolume"),
    QUOTA("ResourceQuota"),
    NAMESPACE("Namespace"),
    UPGRADE("Upgrade"),

    VALIDATING_WEBHOOKS("ValidatingWebhookConfiguration"),
    MUTATING_WEBHOOKS("MutatingWebhookConfiguration"),
    AUTOSCALER("HorizontalPodAutoscaler"),
    ATTACHMENT("VolumeAttachment"),
    CSI_NODE("CSINode");

    /** What start-first needs: nodes, pods, their controllers, and whatever selects pods by label. */
    public static final Set<Kind> TO_MOVE_PODS = Collections.unmodifiableSet(EnumSet.of(
            NODE,
            POD,
            DEPLOYMENT,
            REPLICA_SET,
            STATEFUL_SET,
            DAEMON_SET,
            REPLICATION_CONTROLLER,
            JOB,
            BUDGET,
            SERVICE,
            NETWORK_POLICY));

    /** What else decides where a pod fits. */
    public static final Set<Kind> TO_PLACE_PODS =
            Collections.unmodifiableSet(EnumSet.of(CLAIM, VOLUME, QUOTA, NAMESPACE, CSI_NODE));

    /** What a move reads where the user's role allows, and otherwise does without. */
    public static final Set<Kind> OPTIONAL_TO_MOVE_PODS = Collections.unmodifiableSet(EnumSet.copyOf(
            Stream.concat(TO_PLACE_PODS.stream(), Stream.of(ROLLOUT)).toList()));

    /** What an upgrade must be able to list and watch. It reads the other kinds where the user's role allows. */
    public static final Set<Kind> TO_UPGRADE =
            Collections.unmodifiableSet(EnumSet.copyOf(Stream.of(TO_MOVE_PODS, TO_PLACE_PODS, Set.of(UPGRADE))
                    .flatMap(Set::stream)
                    .filter(kind -> kind != CSI_NODE)
                    .toList()));

    private static final Map<String, Kind> BY_TITLE =
            Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(Kind::title, kind -> kind));

    private final String title;

    Kind(String title) {
        this.title = title;
    }

    /** As in an object's {@code kind} field. */
    public String title() {
        return title;
    }

    /** Whether it runs its pods through ReplicaSets, so that one can be released to it. */
    public boolean ownsReplicaSets() {
        return this == DEPLOYMENT || this == ROLLOUT;
    }

    /** Whether it is served only where its CRD is installed. */
    public boolean isCustom() {
        return this == UPGRADE || this == ROLLOUT;
    }

    public static @Nullable Kind titled(String title) {
        return BY_TITLE.get(title);
    }

    /** Whether its objects live in a namespace. */
    public boolean isNamespaced() {
        return switch (this) {
            case NODE, VOLUME, NAMESPACE, UPGRADE, VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS, ATTACHMENT, CSI_NODE ->
                false;
            default -> true;
        };
    }
}
