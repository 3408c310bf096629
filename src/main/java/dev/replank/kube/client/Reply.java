package dev.replank.kube.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the API server answered, whatever its status. */
public final class Reply {
    public static final ObjectMapper JSON = new ObjectMapper();

    private static final int MAX_MESSAGE_LENGTH = 600;
    private static final Pattern DENIAL = Pattern.compile(
            "admission webhook \".*\" (denied the request|does not support dry run)|ValidatingAdmissionPolicy '.*denied request");
    private static final Pattern NO_PERMISSION = Pattern.compile("is forbidden: User \".*\" cannot \\w+ resource \"");

    private final int code;
    private final byte[] content;
    private final List<String> warnings;
    private final String date;
    private @Nullable JsonNode parsed;

    public Reply(int code, byte[] content) {
        this(code, content, List.of(), "");
    }

    Reply(int code, byte[] content, List<String> warnings, String date) {
        this.code = code;
        this.content = content;
        this.warnings = warnings;
        this.date = date;
    }

    /** When the server answered, to the second and by its own clock; null if it did not say. */
    public @Nullable Instant date() {
        try {
            return DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from);
        } catch (DateTimeParseException absent) {
            return null;
        }
    }

    /** The {@code Warning} headers, as they came. */
    public List<String> warnings() {
        return warnings;
    }

    public int code() {
        return code;
    }

    public boolean succeeded() {
        return code / 100 == 2;
    }

    public String text() {
        return new String(content, StandardCharsets.UTF_8);
    }

    /** A missing node if the body is not JSON. */
    public JsonNode json() {
        if (parsed == null) {
            try {
                parsed = JSON.readTree(content);
            } catch (IOException e) {
                parsed = MissingNode.getInstance();
            }
        }
        return parsed;
    }

    /**
     * The object in a successful reply.
     *
     * @param doing as it reads after "cannot"
     * @throws ClusterError for any other reply
     */
    public JsonNode require(String doing) {
        if (succeeded() && json().isObject()) {
            return json();
        }
        throw error(doing);
    }

    /** The server's explanation, on one line. A body that is not a Status may be anything, and is not quoted. */
    public String message() {
        String message = json().path("message").asText("").strip().replaceAll("[\\p{Cc}\\s]+", " ");
        if (message.isEmpty()) {
            return succeeded()
                    ? "the answer is not that of a Kubernetes API server"
                    : "the server answered HTTP " + code;
        }
        return message.length() > MAX_MESSAGE_LENGTH ? message.substring(0, MAX_MESSAGE_LENGTH) + "..." : message;
    }

    public ClusterError error(String doing) {
        String advice = lacksPermission() ? " Ask for that permission, or use another context." : "";
        return new ClusterError("Cannot " + doing + ": " + message().replaceFirst("\\.$", "") + "." + advice, code);
    }

    /** Whether an admission webhook or policy said no. It chooses its own status code. */
    public boolean isDenial() {
        return !succeeded() && DENIAL.matcher(message()).find();
    }

    public boolean lacksPermission() {
        return code == 403 && !isDenial() && NO_PERMISSION.matcher(message()).find();
    }

    /** Whether the API server itself says that the object does not exist. A proxy's 404 proves nothing. */
    public boolean isAbsence() {
        return code == 404 && !isDenial() && json().path("details").hasNonNull("name");
    }
}
