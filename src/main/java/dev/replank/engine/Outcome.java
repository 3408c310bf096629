package dev.replank.engine;

import dev.replank.cluster.Version;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How an action ended.
 *
 * @param detail the cause, unless it is done
 * @param output what a program printed as it failed, or empty. It may hold a secret, so only the terminal gets it.
 * @param value what an action has yielded, if it yields anything
 */
public record Outcome(
        Result result,
        String detail,
        String output,
        @Nullable Value value) {
    public static final Outcome DONE = new Outcome(Result.DONE, "");

    /** What the engine may conclude. */
    public enum Result {
        DONE,
        /** The object had changed or gone, or a live read disagreed with the view. Nothing happened. */
        STALE,
        /** A budget or an admission rule said no. Nothing happened, and the answer may change. */
        REFUSED,
        /** No answer, throttling or a server error. It may have happened all the same. */
        UNANSWERED,
        /** Asking again will not help: a permission is missing, or the platform failed. */
        FAILED
    }

    /** What an action yields. */
    public sealed interface Value {}

    /** The name that the new machine's Node has, or will have. */
    public record AddedNode(String name) implements Value {}

    /** How many nodes a new pool will have. */
    public record PoolSize(int nodes) implements Value {}

    public record ServerVersion(Version version) implements Value {}

    public Outcome(Result result, String detail) {
        this(result, detail, "", null);
    }

    public static Outcome of(Value value) {
        return new Outcome(Result.DONE, "", "", value);
    }

    /** Empty if the provider did not name the node. */
    public String addedNode() {
        return value instanceof AddedNode added ? added.name() : "";
    }

    public int poolSize() {
        return ((PoolSize) Objects.requireNonNull(value)).nodes();
    }

    public Version serverVersion() {
        return ((ServerVersion) Objects.requireNonNull(value)).version();
    }

    /** The cause with the program's output, for the terminal. */
    public String detailWithOutput() {
        return output.isEmpty() ? detail : detail + ": " + output;
    }

    public boolean is(Result other) {
        return result == other;
    }

    /** Whether the request was answered with a no, by admission or for any other lasting cause. */
    public boolean isRejection() {
        return is(Result.REFUSED) || is(Result.FAILED);
    }

    /** Of a failed request for a machine: the platform has seen that none is left of it. */
    public record NoMachine() implements Value {}
}
