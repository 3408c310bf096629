package dev.replank.cli;

import dev.replank.model.Strategy;
import dev.replank.model.Words;
import org.jspecify.annotations.Nullable;

/** What {@code --platform} may name. */
enum PlatformName {
    HOOKS(Strategy.SURGE),
    KUBEADM(Strategy.IN_PLACE),
    NONE(Strategy.BLUE_GREEN);

    static final String FLAG = "--platform";

    private final Strategy usualStrategy;

    PlatformName(Strategy usualStrategy) {
        this.usualStrategy = usualStrategy;
    }

    static PlatformName parse(@Nullable String text) {
        return text == null ? HOOKS : Words.parse(PlatformName.class, text, "platform");
    }

    Strategy usualStrategy() {
        return usualStrategy;
    }
}
