package dev.replank.backup;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;

/** A backup could not be taken, or is damaged. The message is for the user, and holds none of the contents. */
public final class BackupFailure extends RuntimeException {
    BackupFailure(String message) {
        super(message);
    }

    BackupFailure(String message, Throwable cause) {
        super(message, cause);
    }

    /** The JDK's exceptions about files often give the name alone. */
    static String reason(IOException error) {
        if (error instanceof AccessDeniedException) {
            return "permission is denied on " + error.getMessage();
        }
        if (error instanceof NoSuchFileException) {
            return error.getMessage() + " does not exist";
        }
        if (error instanceof FileSystemLoopException) {
            return "the link " + error.getMessage() + " leads in a circle";
        }
        return Objects.requireNonNullElse(error.getMessage(), "it ends too soon")
                .replaceFirst("\\.$", "");
    }
}
