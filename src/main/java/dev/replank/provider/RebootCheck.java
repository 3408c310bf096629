package dev.replank.provider;

import dev.replank.cluster.Node;

/** Asks machines whether they need a reboot. It changes nothing, and several threads use it at once. */
public interface RebootCheck {
    /** Throws {@link ProviderError} unless the machine gave a clear answer. */
    boolean isRequired(Node node, String pool) throws InterruptedException;
}
