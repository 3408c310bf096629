package dev.replank.provider;

import dev.replank.cluster.Ref;
import java.util.Optional;

/** A machine that replank has asked for, and that its platform still holds for an upgrade. No node mark shows that hold. */
public interface HeldMachine {
    /** The platform's object for the machine. */
    Ref ref();

    /** Whether it has registered as a node, and so may have pods. */
    boolean hasJoined();

    /**
     * Lifts the hold if the machine has joined by now, and otherwise removes the machine.
     *
     * @return the name of its node, which may bear a copy of the hold; empty if it has none
     */
    Optional<String> settle() throws InterruptedException;
}
