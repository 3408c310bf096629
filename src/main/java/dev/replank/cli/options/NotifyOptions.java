package dev.replank.cli.options;

import dev.replank.cli.notice.NoticeSender;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where notices go. The URL is a secret, so no suggested command repeats this flag. */
public final class NotifyOptions {
    private static final String VARIABLE = "REPLANK_NOTIFY";

    @Option(
            names = "--notify",
            paramLabel = "URL",
            description = "Post a notice to this webhook when a run starts, halts, waits for you or ends. Default: "
                    + "$REPLANK_NOTIFY.")
    @Nullable
    String url;

    /** Null if there is no URL. An empty flag turns the variable off. */
    public @Nullable NoticeSender open(Consumer<String> warnings) {
        String chosen = url != null ? url : System.getenv().getOrDefault(VARIABLE, "");
        return chosen.isBlank() ? null : new NoticeSender(chosen, url != null ? "--notify" : VARIABLE, warnings);
    }
}
