package dev.replank.provider;

import dev.replank.engine.Outcome;

/** A platform's refusal, or its silence. It holds no credential. */
public final class ProviderError extends RuntimeException {
    private final transient Outcome outcome;

    private ProviderError(Outcome outcome) {
        super(outcome.detailWithOutput());
        this.outcome = outcome;
    }

    private ProviderError(Outcome.Result result, String reason, String output) {
        this(new Outcome(result, reason, output, null));
    }

    /** Asking again will not help. */
    public static ProviderError terminal(String reason) {
        return terminal(reason, "");
    }

    /** The same, with what a program printed. That may hold a secret, so it is shown to the user and never stored. */
    public static ProviderError terminal(String reason, String output) {
        return new ProviderError(Outcome.Result.FAILED, reason, output);
    }

    /** A request for a machine has failed for good, and nobody need look for a machine that it left. */
    public static ProviderError leftNoMachine(String reason) {
        return new ProviderError(new Outcome(Outcome.Result.FAILED, reason, "", new Outcome.NoMachine()));
    }

    /** Throttling, an outage or a busy cluster. The request may have taken effect. */
    public static ProviderError retryable(String reason) {
        return new ProviderError(Outcome.Result.UNANSWERED, reason, "");
    }

    /** Nothing was done, and the engine must look at the cluster again before it repeats the call. */
    public static ProviderError stale(String reason) {
        return new ProviderError(Outcome.Result.STALE, reason, "");
    }

    public static ProviderError denied(String platform, String permission, String answer) {
        return terminal(platform + " denied the call, which needs the permission " + permission
                + ". Ask for it, and run the same command again. It said: " + answer);
    }

    public boolean isRetryable() {
        return outcome.is(Outcome.Result.UNANSWERED);
    }

    /** For a caller that goes on after a refusal, but must not take throttling or an outage for one. */
    public void throwIfRetryable() {
        if (isRetryable()) {
            throw this;
        }
    }

    /** The message without any program's output. */
    public String reason() {
        return outcome.detail();
    }

    public Outcome outcome() {
        return outcome;
    }
}
