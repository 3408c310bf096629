package dev.replank.rules;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Pod;
import dev.replank.model.Service;
import dev.replank.model.View;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How much it matters that a workload is left with no ready pod for a while. */
public final class Downtime {
    private static final Pattern SCRAPE = Pattern.compile("metric|prometheus|telemetry|monitoring");

    private Downtime() {}

    /** The reason is why its replacement cannot start first, as a clause. */
    public static Finding of(View view, Pod last, Replicas replicas, String reason) {
        boolean single = replicas.wanted() <= 1;
        Service service = serviceOf(view, last);
        String stake = service != null
                ? " " + service.ref() + " sends it traffic."
                : last.spec().claims().isEmpty() ? "" : " It has a persistent volume.";
        return new Finding(
                stake.isEmpty() ? Finding.Severity.WARNING : Finding.Severity.BLOCKER,
                single ? Code.SINGLE_REPLICA : Code.DOWNTIME,
                replicas.ref(),
                (single ? "Its only pod" : "Its last ready pod") + " must stop before another can start, because "
                        + reason + "." + stake,
                single
                        ? "Run a second replica, or pick a time when it may be down."
                        : "Pick a time when it may be down.");
    }

    /** For a pod that has to wait for its node while its siblings serve. */
    public static Finding runsShort(Replicas replicas, String reason) {
        return Finding.warning(
                Code.RUNS_SHORT,
                replicas.ref(),
                "It lacks a replica until the drained node is back or replaced, because " + reason + ".",
                "Add a node that it fits, if it cannot spare one.");
    }

    /**
     * Whether other workloads stand in for this one, as storage daemons do for each other: one budget keeps some of
     * them up, and none of its Services is left without a pod.
     */
    public static boolean isCovered(View view, Pod pod, Replicas replicas, @Nullable Allowance allowance) {
        Predicate<Pod> standsIn =
                other -> other.serving() && !Replicas.ownerOf(view, other).equals(replicas.ref());
        return allowance != null
                && allowance.required() > 0
                && allowance.healthy().stream().anyMatch(standsIn)
                && view.servicesOver(pod.namespace(), pod.labels()).stream()
                        .allMatch(service -> isForScrapes(service)
                                || view.podsMatching(pod.namespace(), service.selector()).stream()
                                        .anyMatch(standsIn));
    }

    /** A Service that sends the pod more than metrics scrapes, or null. */
    public static @Nullable Service serviceOf(View view, Pod pod) {
        return view.servicesOver(pod.namespace(), pod.labels()).stream()
                .filter(service -> !isForScrapes(service))
                .findFirst()
                .orElse(null);
    }

    private static boolean isForScrapes(Service service) {
        return service.name().endsWith("metrics")
                || (!service.ports().isEmpty()
                        && service.ports().stream()
                                .allMatch(port -> SCRAPE.matcher(port.name() + " " + port.target())
                                        .find()));
    }
}
