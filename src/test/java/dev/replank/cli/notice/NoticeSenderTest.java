package dev.replank.cli.notice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.text.BadInput;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NoticeSenderTest {
    final Channel channel = new Channel();
    final List<String> warnings = new CopyOnWriteArrayList<>();

    @AfterEach
    void stop() {
        channel.close();
    }

    @Test
    void aNoticeThatFailsIsTriedAgainBeforeTheNextAndSaidOnce() {
        Stream.of(500, 503, 408, 429, 502).forEach(status -> channel.replies.add(Channel.reply(status)));
        send(channel.url(), "a", "b");
        assertThat(channel.field("event")).containsExactly("a", "a", "a", "a", "a", "a", "b");
        assertThat(warnings)
                .singleElement()
                .asString()
                .contains("HTTP 408")
                .doesNotContain(Channel.SECRET, "127.0.0.1");
    }

    @Test
    void aDroppedConnectionIsTriedAgainWithoutAWord() {
        channel.replies.add(exchange -> exchange.close());
        send(channel.url(), "a");
        assertThat(channel.field("event")).containsExactly("a", "a");
        assertThat(warnings).isEmpty();
    }

    @Test
    void retryAfterIsKeptEvenAtTheExit() {
        channel.replies.add(Channel.reply(429, "Retry-After", "1"));
        send(channel.url(), "a");
        assertThat(channel.posts.get(1).nanos() - channel.posts.get(0).nanos()).isGreaterThanOrEqualTo(1_000_000_000L);
        Instant now = Instant.parse("2026-01-01T10:00:00Z");
        assertThat(NoticeSender.retryAfter("Thu, 01 Jan 2026 10:00:07 GMT", now))
                .hasSeconds(7);
        assertThat(NoticeSender.retryAfter("soon", now)).isZero();
    }

    @Test
    void aRedirectOrARefusalIsNeitherFollowedNorRepeated() {
        channel.replies.add(Channel.reply(307, "Location", channel.url() + "/elsewhere"));
        channel.replies.add(Channel.reply(404));
        send(channel.url(), "a", "b", "c");
        assertThat(channel.field("event")).containsExactly("a", "b", "c");
        assertThat(channel.posts).noneMatch(post -> post.path().contains("elsewhere"));
        assertThat(warnings).singleElement().asString().contains("follows no redirect");
    }

    @Test
    void aReceiverThatNeverAnswersHoldsUpNeitherTheRunNorTheExit() {
        channel.replies.add(exchange -> {});
        var patience = new NoticeSender.Patience(Duration.ofMillis(1), Duration.ofHours(1), Duration.ofMillis(50));
        try (NoticeSender webhook = new NoticeSender(channel.url(), "--notify", warnings::add, patience)) {
            for (int i = 0; i < 500; i++) {
                webhook.post("{}");
            }
        }
        assertThat(warnings).singleElement().asString().contains("has not answered");
    }

    @Test
    void aNoticeIsGivenUpInTheEndForTheNext() {
        channel.replies.add(Channel.reply(500));
        var patience = new NoticeSender.Patience(Duration.ofMillis(1), Duration.ZERO, Duration.ofMinutes(1));
        try (NoticeSender webhook = new NoticeSender(channel.url(), "--notify", warnings::add, patience)) {
            webhook.post("{\"event\":\"a\"}");
            webhook.post("{\"event\":\"b\"}");
        }
        assertThat(channel.field("event")).containsExactly("a", "b");
        assertThat(warnings).hasSize(1);
    }

    @Test
    void aLoginBecomesAHeaderAndALineBreakIsDropped() {
        send(channel.url().replace("://", "://me:p%40ss@") + "?key=k\n", "a");
        assertThat(channel.posts.get(0).path()).endsWith(Channel.SECRET + "?key=k");
        assertThat(channel.posts.get(0).headers().getFirst("Authorization")).isEqualTo("Basic bWU6cEBzcw==");
    }

    @Test
    void aBadUrlIsRefusedWithoutBeingShown() {
        for (String url : List.of(
                "s3cret",
                "ftp://127.0.0.1/s3cret",
                "http://127.0.0.1/s3cret x",
                "http:///s3cret",
                "http://127.0.0.1:99999/s3cret")) {
            assertThatThrownBy(() -> send(url))
                    .isInstanceOf(BadInput.class)
                    .hasNoCause()
                    .hasMessageStartingWith("--notify")
                    .hasMessageNotContaining("s3cret");
        }
    }

    private void send(String url, String... events) {
        var patience = new NoticeSender.Patience(Duration.ofMillis(1), Duration.ofMinutes(1), Duration.ofMinutes(1));
        try (NoticeSender webhook = new NoticeSender(url, "--notify", warnings::add, patience)) {
            Stream.of(events).forEach(event -> webhook.post("{\"event\":\"" + event + "\"}"));
        }
    }
}
