package dev.replank.cli.notice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.text.ShellCommand;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChatTextTest {
    static final List<String> HOSTILE = List.of(
            "<!channel>",
            "<@U012>",
            "@here",
            "<https://evil.example|click>",
            "https://evil.example/x",
            "[click](http://10.0.0.1)",
            "www.evil.example",
            "evil.example",
            "me@evil.example",
            "mailto:me",
            "``` @all",
            "&lt;!here&gt;",
            "&#64;here",
            "it's\\ <b> evil.example",
            "a\n```\n@here evil.example",
            "evil.\u200bexample");
    static final String LIVE = "(?s).*([<`]|@\\w|://|evil\\.example|www\\.e|mailto:m|&#?\\w+;).*";

    @Test
    void textFromTheClusterNeitherMentionsNorLinksNorLeavesItsBlock() {
        assertThat(HOSTILE)
                .allSatisfy(text -> assertThat(inside(ChatText.block(List.of(text))))
                        .doesNotMatch(LIVE)
                        .doesNotContain("\n"));
    }

    @Test
    void anOrdinaryCauseIsLeftAsItIs() {
        String cause = "Deployment shop/cart is not ready on node-1 (v1.34.3): errors{job=\"cart\"} > 0.05. See why.";
        assertThat(inside(ChatText.block(List.of(cause)))).isEqualTo(cause);
    }

    @Test
    void aCommandIsAsInertAndMeansTheSameToAShell() throws IOException {
        ShellCommand print = ShellCommand.of("printf", "%s|").with(HOSTILE);
        String shown = inside(ChatText.commands(List.of(print + " && " + print)));
        assertThat(shown).doesNotMatch(LIVE);
        Process bash = new ProcessBuilder("bash", "-c", shown).start();
        assertThat(new String(bash.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .isEqualTo((String.join("|", HOSTILE) + "|").repeat(2));
    }

    private static String inside(String block) {
        assertThat(block).startsWith("```\n").endsWith("\n```");
        return block.substring(4, block.length() - 4);
    }
}
