package dev.replank.kube;

import dev.replank.model.Action;
import dev.replank.model.Outcome;
import java.util.List;
import java.util.regex.Pattern;

/** The API server's own account of its readiness. */
public final class Readyz {
    private static final Pattern FAILED = Pattern.compile("^\\[-]([-\\w/.]+) failed", Pattern.MULTILINE);

    private final Connection connection;

    public Readyz(Connection connection) {
        this.connection = connection;
    }

    /** The names of the checks that fail. A server that will not tell this user is taken to be ready. */
    public List<String> failing() {
        Reply reply = connection.get("/readyz?verbose");
        if (reply.succeeded() || reply.code() == 403 || reply.code() == 404) {
            return List.of();
        }
        List<String> names = FAILED.matcher(reply.text())
                .results()
                .map(check -> check.group(1))
                .toList();
        return names.isEmpty() ? List.of("HTTP " + reply.code()) : names;
    }

    public Outcome answer(Action.Examine examine) {
        try {
            return examine.judge(connection.serverVersion(), failing());
        } catch (ClusterError away) {
            return new Outcome(Outcome.Result.UNANSWERED, away.reason());
        }
    }
}
