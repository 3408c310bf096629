package dev.replank.kube.json;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.model.Horizon;
import dev.replank.model.Lift;
import dev.replank.model.Moved;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Shift;
import dev.replank.model.Turn;
import dev.replank.model.Version;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Progress as an upgrade's {@code status}. A new field takes a line in its writer, one in its reader, and one in the
 * definition. Maps are written as lists and empty values are written too, so a merge patch leaves nothing stale.
 */
final class ProgressJson {
    /** Raise it when an older replank would do harm by carrying on from what a newer one wrote. */
    private static final int FORMAT = 1;

    private ProgressJson() {}

    static ObjectNode write(Progress progress) {
        ObjectNode status = JsonNodeFactory.instance.objectNode();
        status.put("formatVersion", FORMAT);
        status.put("phase", Scalars.of(progress.phase()));
        status.put("message", progress.message());
        if (progress.start() != null) {
            write(progress.start(), status.putObject("start"));
        }
        write(progress.stage(), status.putObject("stage"));
        ArrayNode turns = status.putArray("turns");
        progress.turns().forEach(turn -> write(turn, turns.addObject()));
        status.put("turnsStarted", progress.turnsStarted());
        status.put("rollingBack", progress.rollingBack());
        status.set("forced", Scalars.texts(progress.forced()));
        return status;
    }

    static Progress read(Field status) {
        // A platform leaves its first note before any progress is recorded.
        if (status.isEmpty()
                || status.entries().stream().allMatch(field -> field.key().equals("notes"))) {
            return Progress.NONE;
        }
        Field format = status.get("formatVersion");
        if (format.count(FORMAT) > FORMAT) {
            throw format.bad(
                    "is " + format.count(FORMAT) + ", so it was written by a newer replank. Use that version.");
        }
        return new Progress(
                Scalars.constant(status.get("phase").required(), Progress.Phase.class),
                status.get("message").text(),
                status.get("start").present() ? start(status.get("start")) : null,
                stage(status.get("stage")),
                status.get("turns").list(ProgressJson::turn),
                status.get("turnsStarted").count(0),
                status.get("rollingBack").flag(),
                status.get("forced").list(pod -> pod.parse(Ref::parse)));
    }

    private static void write(Progress.Start start, ObjectNode json) {
        if (start.version() != null) {
            json.put("version", Scalars.of(start.version()));
        }
        write(start.horizon(), json.putObject("horizon"));
        ArrayNode pools = json.putArray("pools");
        start.pools().forEach(pool -> write(pool, pools.addObject()));
        write(start.missing(), json.putArray("missing"));
        write(start.faults(), json.putArray("faults"));
        ArrayNode moved = json.putArray("moved");
        start.moved()
                .forEach(each -> moved.addObject()
                        .put("workload", each.workload().toString())
                        .put("revision", each.revision())
                        .put("replicas", each.replicas())
                        .put("available", each.available())
                        .put("restarting", each.restarting()));
    }

    private static void write(Progress.Stage stage, ObjectNode json) {
        json.put("pool", stage.pool());
        Shift shift = stage.shift();
        if (shift != null) {
            json.putObject("blueGreen")
                    .put("made", shift.made())
                    .put("removes", shift.removes())
                    .put("step", Scalars.of(shift.step()))
                    .put("restarts", shift.restarts());
        }
        Lift lift = stage.lift();
        if (lift != null) {
            json.putObject("controlPlane")
                    .put("from", Scalars.of(lift.from()))
                    .put("onNodes", lift.onNodes())
                    .put("step", Scalars.of(lift.step()));
        }
    }

    private static void write(Progress.Pool pool, ObjectNode json) {
        json.put("name", pool.name());
        json.put("size", pool.size());
        json.put("version", Scalars.of(pool.version()));
        json.put("image", pool.image());
        json.put("controlPlane", pool.controlPlane());
    }

    private static void write(Turn turn, ObjectNode json) {
        json.put("number", turn.number());
        write(turn.old(), json.putObject("node"));
        json.put("route", Scalars.of(turn.route()));
        json.put("step", Scalars.of(turn.step()));
        write(turn.successor(), json.putObject("successor"));
        json.set("daemons", Scalars.texts(turn.daemons()));
        write(turn.awaited(), json.putArray("awaited"));
        json.set(
                "flags",
                Scalars.texts(turn.flags().stream().sorted().map(Scalars::of).toList()));
        json.put("restarts", turn.restarts());
    }

    private static void write(Turn.Successor successor, ObjectNode json) {
        json.put("attempt", successor.attempt());
        write(successor.horizon(), json.putObject("horizon"));
        json.put("name", successor.name());
        json.put("registered", successor.registered());
        json.put("inferred", successor.inferred());
    }

    private static void write(Turn.Machine machine, ObjectNode json) {
        json.put("name", machine.name());
        json.put("uid", machine.uid());
        json.put("pool", machine.pool());
        json.put("zone", machine.zone());
        json.put("kubelet", Scalars.of(machine.kubelet()));
        json.put("bootId", machine.bootId());
    }

    private static void write(Horizon horizon, ObjectNode json) {
        json.put("newest", horizon.newest().toString());
        json.set("known", Scalars.texts(horizon.known().stream().sorted().toList()));
    }

    private static void write(Map<Ref, Integer> counts, ArrayNode json) {
        new TreeMap<>(counts)
                .forEach((workload, pods) ->
                        json.addObject().put("workload", workload.toString()).put("pods", pods));
    }

    private static Progress.Start start(Field json) {
        return new Progress.Start(
                json.get("version").present() ? json.get("version").parse(Version::parse) : null,
                horizon(json.get("horizon")),
                json.get("pools").list(ProgressJson::pool),
                counts(json.get("missing")),
                counts(json.get("faults")),
                json.get("moved").list(ProgressJson::moved));
    }

    private static Moved moved(Field json) {
        return new Moved(
                json.get("workload").parse(Ref::parse),
                json.get("revision").text(),
                json.get("replicas").count(0),
                json.get("available").count(0),
                json.get("restarting").count(0));
    }

    private static Progress.Stage stage(Field json) {
        Field lift = json.get("controlPlane");
        Field shift = json.get("blueGreen");
        return new Progress.Stage(
                lift.present()
                        ? new Lift(
                                lift.get("from").required().parse(Version::parse),
                                lift.get("onNodes").flag(),
                                Scalars.constant(lift.get("step"), Lift.Step.class))
                        : null,
                json.get("pool").text(),
                shift.present()
                        ? new Shift(
                                shift.get("made").flag(),
                                shift.get("removes").flag(),
                                Scalars.constant(shift.get("step"), Shift.Step.class),
                                shift.get("restarts").count(0))
                        : null);
    }

    private static Progress.Pool pool(Field json) {
        return new Progress.Pool(
                json.get("name").text(),
                json.get("size").required().count(0),
                json.get("version").required().parse(Version::parse),
                json.get("image").text(),
                json.get("controlPlane").flag());
    }

    private static Turn turn(Field json) {
        return new Turn(
                json.get("number").required().count(0),
                machine(json.get("node")),
                Scalars.constant(json.get("route"), Turn.Route.class),
                Scalars.constant(json.get("step"), Turn.Step.class),
                successor(json.get("successor")),
                json.get("daemons").list(daemon -> daemon.parse(Ref::parse)),
                counts(json.get("awaited")),
                Set.copyOf(json.get("flags").list(flag -> Scalars.constant(flag, Turn.Flag.class))),
                json.get("restarts").count(0));
    }

    private static Turn.Successor successor(Field json) {
        return new Turn.Successor(
                json.get("attempt").count(0),
                horizon(json.get("horizon")),
                json.get("name").text(),
                json.get("registered").flag(),
                json.get("inferred").flag());
    }

    private static Turn.Machine machine(Field json) {
        return new Turn.Machine(
                json.get("name").required().text(),
                json.get("uid").required().text(),
                json.get("pool").text(),
                json.get("zone").text(),
                json.get("kubelet").required().parse(Version::parse),
                json.get("bootId").text());
    }

    private static Horizon horizon(Field json) {
        return new Horizon(
                json.get("newest").required().parse(Timestamps::parse),
                Set.copyOf(json.get("known").texts()));
    }

    private static Map<Ref, Integer> counts(Field json) {
        Map<Ref, Integer> counts = new TreeMap<>();
        for (Field each : json.items()) {
            counts.put(each.get("workload").parse(Ref::parse), each.get("pods").integer(0));
        }
        return Collections.unmodifiableMap(counts);
    }
}
