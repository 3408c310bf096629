package dev.replank.kube.json;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.model.Durations;
import dev.replank.model.Green;
import dev.replank.model.Labels;
import dev.replank.model.Request;
import dev.replank.model.Role;
import dev.replank.model.Selector;
import dev.replank.model.Share;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import dev.replank.model.Window;
import dev.replank.model.Words;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A request as an upgrade's {@code spec}. A new field takes a line in each method, and one in the definition. */
final class RequestJson {
    private RequestJson() {}

    /** Empty values are written too, so that a merge patch clears what was there. */
    static ObjectNode write(Request request) {
        ObjectNode spec = JsonNodeFactory.instance.objectNode();
        if (request.target().to() != null) {
            spec.put("to", Scalars.of(request.target().to()));
        }
        spec.put("image", request.target().image());
        spec.put("replaceAll", request.target().replaceAll());
        spec.set("pool", Scalars.texts(request.scope().pools()));
        spec.put("selector", request.scope().selector().toString());
        spec.put("poolLabel", request.scope().poolLabel());
        spec.put("only", Words.of(request.scope().only()));
        spec.set(
                "instanceGroupRoles",
                Scalars.texts(request.scope().roles().stream().sorted().toList()));
        spec.put("strategy", request.pace().strategy().toString());
        spec.set("maxSurge", Scalars.of(request.pace().maxSurge()));
        spec.set("maxUnavailable", Scalars.of(request.pace().maxUnavailable()));
        spec.put("nodeTimeout", Scalars.of(request.timeouts().node()));
        spec.put("readyTimeout", Scalars.of(request.timeouts().ready()));
        spec.put("drainTimeout", Scalars.of(request.timeouts().drain()));
        spec.put("controlPlaneTimeout", Scalars.of(request.timeouts().controlPlane()));
        spec.set("accept", Scalars.texts(request.accept()));
        spec.put("onTimeout", Words.of(request.caution().onTimeout()));
        spec.put("jobWait", Scalars.of(request.caution().jobWait()));
        spec.put("lbWait", Scalars.of(request.caution().lbWait()));
        spec.put("canary", Scalars.of(request.caution().canary()));
        spec.set("probe", Scalars.texts(request.caution().probes()));
        if (request.caution().maxFailed() != null) {
            spec.put("maxFailed", request.caution().maxFailed());
        }
        spec.put("window", Objects.toString(request.caution().window(), ""));
        spec.put("green", request.green().pool());
        spec.set("greenLabel", Scalars.texts(Labels.pairs(request.green().labels())));
        spec.set("greenAddress", Scalars.texts(request.green().addresses()));
        spec.set("batch", Scalars.of(request.green().batch()));
        spec.put("byZone", request.green().byZone());
        spec.put("batchSoak", Scalars.of(request.green().batchSoak()));
        spec.put("soak", Scalars.of(request.green().soak()));
        spec.put("complete", request.steering().complete());
        spec.put("paused", request.steering().paused());
        spec.put("rollback", request.steering().rollback());
        spec.put("rollbackImage", request.steering().rollbackImage());
        return spec;
    }

    static Request read(Field spec) {
        Request request = new Request(
                new Request.Target(
                        to(spec.get("to")),
                        spec.get("image").text(),
                        spec.get("replaceAll").flag()),
                new Request.Scope(
                        oneOrMany(spec.get("pool")),
                        spec.get("selector").parse(Selector::parse),
                        spec.get("poolLabel").text(),
                        spec.get("only").parse(Request.Part::parse, Request.Part.BOTH),
                        Set.copyOf(spec.get("instanceGroupRoles").list(role -> role.parse(Role::parse)))),
                pace(spec),
                timeouts(spec),
                oneOrMany(spec.get("accept")),
                caution(spec),
                green(spec),
                new Request.Steering(
                        spec.get("paused").flag(),
                        spec.get("rollback").flag(),
                        spec.get("rollbackImage").text(),
                        spec.get("complete").flag()));
        refuseUnknown(spec, write(request));
        return request;
    }

    private static @Nullable Version to(Field to) {
        if (to.isNumber()) {
            throw to.bad(
                    "is a number, and as a number 1.30 reads as 1.3. Put the version in quotes, as in to: \"1.34\".");
        }
        return to.present() ? to.parse(Version::parse) : null;
    }

    private static Request.Pace pace(Field spec) {
        Strategy strategy = spec.get("strategy").parse(Strategy::parse, Strategy.SURGE);
        Share surge = spec.get("maxSurge").share();
        Share unavailable = spec.get("maxUnavailable").share();
        return spec.blame(() -> Request.Pace.of(strategy, surge, unavailable));
    }

    private static Request.Timeouts timeouts(Field spec) {
        Request.Timeouts usual = Request.Timeouts.DEFAULT;
        Duration ready = spec.get("readyTimeout").parse(Durations::parse, usual.ready());
        return new Request.Timeouts(
                spec.get("nodeTimeout").parse(Durations::parse, usual.node()),
                ready,
                spec.get("drainTimeout").parse(Durations::parse, Durations.longer(usual.drain(), ready)),
                spec.get("controlPlaneTimeout").parse(Durations::parse, usual.controlPlane()));
    }

    private static Request.Caution caution(Field spec) {
        Request.Caution usual = Request.Caution.DEFAULT;
        return new Request.Caution(
                spec.get("onTimeout").parse(Request.OnTimeout::parse, usual.onTimeout()),
                spec.get("jobWait").parse(Durations::parse, usual.jobWait()),
                spec.get("lbWait").parse(Durations::parse, usual.lbWait()),
                spec.get("canary").parse(Durations::parse, usual.canary()),
                oneOrMany(spec.get("probe")),
                spec.get("maxFailed").present() ? spec.get("maxFailed").count(0) : null,
                spec.get("window").text().isEmpty() ? null : spec.get("window").parse(Window::parse));
    }

    private static Green green(Field spec) {
        Field labels = spec.get("greenLabel");
        List<String> pairs = oneOrMany(labels);
        return new Green(
                spec.get("green").text(),
                labels.blame(() -> Labels.parse(pairs)),
                Objects.requireNonNullElse(spec.get("batch").share(), Green.DEFAULT.batch()),
                spec.get("byZone").flag(),
                spec.get("batchSoak").parse(Durations::parse, Duration.ZERO),
                spec.get("soak").parse(Durations::parse, Duration.ZERO),
                oneOrMany(spec.get("greenAddress")));
    }

    private static List<String> oneOrMany(Field field) {
        return field.isText() ? List.of(field.text()) : field.texts();
    }

    /** To overlook a misspelt {@code pool} would be to upgrade every pool. */
    private static void refuseUnknown(Field spec, ObjectNode understood) {
        for (Field given : spec.entries()) {
            if (given.present() && !understood.has(given.key())) {
                throw given.bad("is not a field that this replank knows. Check its spelling, or use a newer replank.");
            }
        }
    }
}
