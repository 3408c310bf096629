package dev.replank.cli.options;

import dev.replank.rules.disruption.Drainer;
import dev.replank.upgrade.providers.ProviderRegistry;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that says whose drain it is. */
public final class DrainerOptions {
    /** For the help. */
    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return ProviderRegistry.BUILT_IN.drainers().stream()
                    .map(Drainer::name)
                    .iterator();
        }
    }

    @Option(
            names = "--drainer",
            paramLabel = "NAME",
            description = "The tool that drains the nodes: ${COMPLETION-CANDIDATES}. With it, plan simulates that "
                    + "tool's update in place of replank's own. Default for follow: detected from each node's "
                    + "labels.",
            completionCandidates = Names.class)
    @Nullable
    String name;

    /** Null without the flag. */
    public @Nullable Drainer named() {
        return name == null ? null : ProviderRegistry.BUILT_IN.drainerNamed(name);
    }
}
