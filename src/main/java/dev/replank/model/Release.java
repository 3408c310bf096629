package dev.replank.model;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The undo data of a released pod, kept in its annotation as {@code v1 hash=… actor=… deadline=…}.
 *
 * @param hash the {@code pod-template-hash} label that was removed
 * @param actor who released it: {@code upgrade/NAME} or {@code drain/NODE}
 * @param deadline after which anyone may settle it
 */
public record Release(String hash, String actor, Instant deadline) {
    private static final Pattern FORM = Pattern.compile("v1 hash=([-\\w.]+) actor=(\\S+) deadline=(\\S+)");

    /** Null if the pod is not released, or its annotation is not one that this version can read. */
    public static @Nullable Release of(Pod pod) {
        if (!pod.released()) {
            return null;
        }
        Matcher parts = FORM.matcher(pod.meta().annotations().getOrDefault(Annotations.RELEASE, ""));
        try {
            return parts.matches() ? new Release(parts.group(1), parts.group(2), Instant.parse(parts.group(3))) : null;
        } catch (DateTimeParseException garbled) {
            return null;
        }
    }

    /** The pod's metadata once it is released. The added owner has it collected with its Deployment. */
    public Meta applyTo(Meta pod, Workload deployment) {
        Owner collector = new Owner("apps/v1", Kind.DEPLOYMENT.title(), deployment.name(), deployment.uid(), false);
        String note = "v1 hash=" + hash + " actor=" + actor + " deadline=" + deadline.truncatedTo(ChronoUnit.SECONDS);
        return pod.withLabel(Labels.TEMPLATE_HASH, null)
                .withAnnotation(Annotations.RELEASE, note)
                .withOwners(Stream.concat(withoutCollector(pod), Stream.of(collector))
                        .toList());
    }

    /** The pod's metadata once it is handed back. */
    public Meta undo(Meta pod) {
        return pod.withLabel(Labels.TEMPLATE_HASH, hash)
                .withAnnotation(Annotations.RELEASE, null)
                .withOwners(withoutCollector(pod).toList());
    }

    public boolean isByUpgrade() {
        return actor.startsWith(Upgrade.ACTOR);
    }

    /** Whether this is the owner reference that a release adds. */
    public static boolean isCollector(Owner owner) {
        return !owner.controller() && owner.is(Kind.DEPLOYMENT);
    }

    private static Stream<Owner> withoutCollector(Meta pod) {
        return pod.owners().stream().filter(owner -> !isCollector(owner));
    }
}
