package dev.replank.platform.cloud;

/** A platform's refusal, or its silence. The message is for the user, and holds no credential. */
public final class CloudError extends RuntimeException {
    private final boolean passing;

    private CloudError(String message, boolean passing) {
        super(message);
        this.passing = passing;
    }

    /** Asking again will not help. */
    public static CloudError lasting(String message) {
        return new CloudError(message, false);
    }

    /** Throttling, an outage or a busy cluster. The request may have taken effect. */
    public static CloudError passing(String message) {
        return new CloudError(message, true);
    }

    public static CloudError denied(String platform, String permission, String itsWords) {
        return lasting(platform + " denied the call, which needs the permission " + permission
                + ". Ask for it, and run the same command again. It said: " + itsWords);
    }

    public boolean isPassing() {
        return passing;
    }

    public String reason() {
        return String.valueOf(getMessage());
    }
}
