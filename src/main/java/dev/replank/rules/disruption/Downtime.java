package dev.replank.rules.disruption;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodVolume;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Service;
import dev.replank.cluster.WebhookConfiguration;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Replicas;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How much it matters that a workload is left with no ready pod for a while. */
public final class Downtime {
    private static final Pattern SCRAPE = Pattern.compile("metric|prometheus|telemetry|monitoring");

    private Downtime() {}

    /** The finding for evicting a workload's last ready pod. The reason, a clause, is why it cannot start first. */
    public static Finding of(View view, Pod last, Replicas replicas, String reason) {
        Finding webhook = ofWebhook(view, last, replicas, reason);
        if (webhook != null) {
            return webhook;
        }
        boolean single = replicas.wanted() <= 1;
        Service service = serviceOf(view, last);
        String stake = service != null
                ? " " + service.ref() + " sends it traffic."
                : last.spec().volumes().stream().noneMatch(PodVolume::isPersistent)
                        ? ""
                        : " It has a persistent volume.";
        return new Finding(
                stake.isEmpty() ? Finding.Severity.WARNING : Finding.Severity.BLOCKER,
                single ? FindingCode.SINGLE_REPLICA : FindingCode.DOWNTIME,
                replicas.ref(),
                (single ? "Its only pod" : "Its last ready pod") + " must stop before another can start, because "
                        + reason + "." + stake,
                single
                        ? "Run a second replica, or pick a time when it may be down."
                        : "Pick a time when it may be down.");
    }

    /** The same, for a pod that fits on no other node, where a second replica would not help. */
    public static Finding ofTiedPod(View view, Pod last, Replicas replicas, String reason) {
        return of(view, last, replicas, reason)
                .adding("It stays down until the drained node is back or replaced.")
                .withFix("Let it run on another node, or pick a time when it may be down.");
    }

    /** The workloads with a ready pod on one of these nodes that a drain would move. */
    public static List<Ref> servedFrom(View view, List<String> nodes) {
        return nodes.stream()
                .flatMap(node -> view.podsOn(node).stream())
                .filter(pod ->
                        pod.serving() && pod.holdsMachine() && !pod.isTask() && !Placeholders.includes(view, pod))
                .map(pod -> Replicas.ownerOf(view, pod))
                .distinct()
                .sorted()
                .toList();
    }

    /** Those of the workloads that want pods and have none that is ready. */
    public static List<Ref> downAmong(View view, List<Ref> workloads) {
        return workloads.stream()
                .map(ref -> Replicas.of(view, ref))
                .filter(replicas -> replicas.wanted() > 0 && replicas.serving() == 0)
                .map(Replicas::ref)
                .toList();
    }

    /** The warning for a pod that stays down until its node is back, while its siblings serve. */
    public static Finding runsShort(Replicas replicas, String reason) {
        return Finding.warning(
                FindingCode.RUNS_SHORT,
                replicas.ref(),
                "It lacks a replica until the drained node is back or replaced, because " + reason + ".",
                "Add a node that it fits, if it cannot spare one.");
    }

    /**
     * Whether other workloads stand in for this one, as storage daemons do for each other: a shared budget keeps some
     * of their pods ready, and each of this pod's Services has one of those pods.
     */
    public static boolean isCovered(View view, Pod pod, Replicas replicas, @Nullable DisruptionsAllowed disruptions) {
        Predicate<Pod> standsIn =
                other -> other.serving() && !Replicas.ownerOf(view, other).equals(replicas.ref());
        return disruptions != null
                && disruptions.required() > 0
                && ofWebhook(view, pod, replicas, "") == null
                && disruptions.healthy().stream().anyMatch(standsIn)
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

    /** Null unless the workload is the only backend of an admission webhook with {@code failurePolicy: Fail}. */
    private static @Nullable Finding ofWebhook(View view, Pod last, Replicas replicas, String reason) {
        List<WebhookConfiguration> configurations =
                new ArrayList<>(view.all(Kind.VALIDATING_WEBHOOKS, WebhookConfiguration.class));
        configurations.addAll(view.all(Kind.MUTATING_WEBHOOKS, WebhookConfiguration.class));
        for (Service service : view.servicesOver(last.namespace(), last.labels())) {
            for (WebhookConfiguration webhooks : configurations) {
                if (webhooks.failClosed().contains(service.ref())
                        && view.podsMatching(last.namespace(), service.selector()).stream()
                                .filter(Pod::serving)
                                .allMatch(pod -> Replicas.ownerOf(view, pod).equals(replicas.ref()))) {
                    return Finding.blocker(
                            FindingCode.WEBHOOK_BACKEND,
                            replicas.ref(),
                            "Its last ready pod must stop before another can start, because " + reason
                                    + ". It backs " + webhooks.ref() + ", which fails closed: until it is back, the API"
                                    + " server refuses what that webhook covers, perhaps its own replacement too.",
                            "Run a second replica, or set failurePolicy: Ignore for the upgrade.");
                }
            }
        }
        return null;
    }

    private static boolean isForScrapes(Service service) {
        return service.name().endsWith("metrics")
                || (!service.ports().isEmpty()
                        && service.ports().stream()
                                .allMatch(port -> SCRAPE.matcher(port.name() + " " + port.target())
                                        .find()));
    }
}
