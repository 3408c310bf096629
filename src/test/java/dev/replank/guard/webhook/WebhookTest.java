package dev.replank.guard.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WebhookTest {
    private final Instant now = Instant.now();
    private final AdmissionReviews denyingAll =
            new AdmissionReviews(each -> CompletableFuture.completedFuture("no"), line -> {}, InstantSource.system());

    @Test
    void aFullBundleDropsTheOldestOfOthers() {
        List<X509Certificate> all = Stream.generate(() -> new ServingCertificate("guard.replank.svc", now)
                        .certificates(now)
                        .get(0))
                .limit(CaBundle.MAX_SIZE + 1)
                .toList();
        CaBundle capped = CaBundle.decode(new CaBundle(all).encode()).with(List.of(all.get(0)), now);
        assertThat(capped.certificates())
                .hasSize(CaBundle.MAX_SIZE)
                .contains(all.get(0))
                .doesNotContain(all.get(1));
        assertThat(CaBundle.decode("Cg==").certificates()).isEmpty();
    }

    @Test
    void whatIsNotTheReviewOfAnEvictionIsAllowed() {
        String review = "{\"request\":{\"subResource\":\"eviction\",\"namespace\":\"shop\",\"name\":\"cart\"}}";
        assertThat(answer(review)).contains("\"allowed\":false");
        assertThat(List.of(
                        "",
                        "[]",
                        review.substring(0, 30),
                        review.replace("eviction", "exec"),
                        review.replace("cart", "a\\nb")))
                .allSatisfy(each -> assertThat(answer(each)).contains("\"allowed\":true"));
    }

    private String answer(String review) {
        return new String(denyingAll.answer(review.getBytes(StandardCharsets.UTF_8)), StandardCharsets.UTF_8);
    }
}
