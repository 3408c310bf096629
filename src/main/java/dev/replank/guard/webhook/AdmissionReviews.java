package dev.replank.guard.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.kube.GuardCheck;
import dev.replank.kube.client.Reply;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Answers an AdmissionReview. An eviction passes if the decider fails, or has been late for some time. */
final class AdmissionReviews {
    /** A JVM that has just started on a busy node is late with its first decisions. One that stays late must hold no drain. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Function<EvictionRequest, CompletableFuture<String>> decider;
    private final Consumer<String> log;
    private final InstantSource clock;

    /** Since when every decision has been late; null if the last one came in time. */
    private final AtomicReference<@Nullable Instant> lateSince = new AtomicReference<>();

    AdmissionReviews(
            Function<EvictionRequest, CompletableFuture<String>> decider, Consumer<String> log, InstantSource clock) {
        this.decider = decider;
        this.log = log;
        this.clock = clock;
    }

    byte[] answer(byte[] review) {
        JsonNode request = request(review);
        Optional<EvictionRequest> eviction = eviction(request);
        Optional<String> decision = eviction.flatMap(this::decide);
        String denial = decision.orElse("");
        ObjectNode answer = Reply.JSON
                .createObjectNode()
                .put("apiVersion", "admission.k8s.io/v1")
                .put("kind", "AdmissionReview");
        ObjectNode response = answer.putObject("response")
                .put("uid", request.path("uid").asText())
                .put("allowed", denial.isEmpty());
        if (decision.isPresent() && eviction.orElseThrow().isCheck()) {
            response.putArray("warnings").add(GuardCheck.WARNING);
        }
        if (!denial.isEmpty()) {
            // Drainers retry a 429, as they do when a PodDisruptionBudget refuses.
            response.putObject("status")
                    .put("code", 429)
                    .put("reason", "TooManyRequests")
                    .put("message", denial);
        }
        return answer.toString().getBytes(StandardCharsets.UTF_8);
    }

    private static JsonNode request(byte[] review) {
        try {
            return Reply.JSON.readTree(review).path("request");
        } catch (IOException e) {
            return Reply.JSON.missingNode();
        }
    }

    private static Optional<EvictionRequest> eviction(JsonNode request) {
        String namespace = request.path("namespace").asText("");
        String name = request.path("name").asText("");
        if (!request.path("subResource").asText().equals("eviction") || !isName(namespace) || !isName(name)) {
            return Optional.empty();
        }
        return Optional.of(new EvictionRequest(
                Ref.of(Kind.POD, namespace, name),
                request.path("dryRun").asBoolean()
                        || !request.at("/object/deleteOptions/dryRun").isEmpty(),
                request.at("/object/metadata/annotations").has(Annotations.BY)));
    }

    /** The caller is not authenticated, and names go into the log. */
    private static boolean isName(String text) {
        return text.matches("[a-z0-9.-]{1,253}");
    }

    /** Empty if there is no decision, and the eviction passes. */
    private Optional<String> decide(EvictionRequest eviction) {
        String cause;
        try {
            String denial = decider.apply(eviction).get(Webhook.DECISION_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
            if (!eviction.dryRun() && !eviction.byReplank()) {
                lateSince.set(null);
            }
            return Optional.of(denial);
        } catch (TimeoutException e) {
            Instant now = clock.instant();
            Instant since = Objects.requireNonNullElse(lateSince.compareAndExchange(null, now), now);
            if (since.plus(PATIENCE).isAfter(now)) {
                log.accept("The eviction of " + eviction.pod() + " is held: the guard did not decide in time.");
                return Optional.of("replank's guard has not decided yet whether to start this pod's replacement first");
            }
            cause = "did not decide in time";
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            cause = "was interrupted";
        } catch (ExecutionException | RuntimeException e) {
            cause = "failed with " + Objects.requireNonNullElse(e.getCause(), e);
        }
        log.accept("The eviction of " + eviction.pod() + " passes: the guard " + cause + ".");
        return Optional.empty();
    }
}
