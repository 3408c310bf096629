package dev.replank.cli.options;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.render.ReportFile;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Ref;
import dev.replank.kube.client.Connection;
import dev.replank.kube.codec.SpecJson;
import dev.replank.plan.Forecast;
import dev.replank.plan.Harm;
import dev.replank.plan.Plan;
import dev.replank.rules.FindingCode;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.PlainText;
import dev.replank.text.Redactor;
import dev.replank.text.Words;
import dev.replank.upgrade.ClusterIdentity;
import dev.replank.upgrade.RunJournal;
import dev.replank.upgrade.SavedPlan;
import dev.replank.upgrade.providers.ProviderRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code plan --out}. Its checksum is of the values and not of the bytes, so comments, line ends and encodings do not count.
 *
 * @param checksum names the plan, for whoever has approved it
 */
public record PlanFile(SavedPlan plan, String checksum) {
    static final String KIND = "ReplankPlan";
    private static final int FORMAT = 1;
    private static final String HINT = " replank plan --out FILE writes one.";

    /** Refuses, before the cluster is read, a file that cannot be written or is one of the command's inputs. */
    public static void checkTarget(Path file, List<String> inputs) {
        Path target = file.toAbsolutePath().normalize();
        String fault = file.toString().equals(SpecFile.STDIN)
                ? "stdout has the plan as it is printed"
                : inputs.stream()
                                .anyMatch(input -> Path.of(input)
                                        .toAbsolutePath()
                                        .normalize()
                                        .equals(target))
                        ? "the plan is made from it"
                        : ReportFile.whyNotWritable(file);
        if (fault != null) {
            throw cannotWrite(file, fault);
        }
    }

    private static BadInput cannotWrite(Path file, String fault) {
        return new BadInput("Cannot write the plan to " + file + ": " + fault + ". Name another file.");
    }

    /** A blocked plan is written too, so that no earlier plan stays in its place. The forecast and the warnings are there for the reader, and bind nothing. */
    public static void write(
            Path file, SavedPlan saved, Plan plan, @Nullable Connection connection, Consumer<String> tell) {
        ObjectNode root = JsonNodeFactory.instance
                .objectNode()
                .put("kind", KIND)
                .put("formatVersion", FORMAT)
                .put("madeAt", saved.madeAt().toString())
                .put("madeFrom", connection == null ? "a dump" : plain("context " + connection.contextName()))
                .put("verdict", Words.of(saved.verdict()));
        plan.doubt().ifPresent(doubt -> root.put("doubt", plain(doubt.message())));
        saved.refusals().forEach(refusal -> root.withArrayProperty("blockers").add(refusal));
        saved.cluster()
                .uids()
                .forEach((ref, uid) -> root.withObjectProperty("cluster").put(ref.toString(), uid));
        ObjectNode request = SpecJson.write(saved.request());
        request.properties().removeIf(field -> YamlFile.isBlank(field.getValue()));
        request.remove(List.of("paused", "rollback", "complete"));
        if (!saved.request().isBlueGreen()) {
            request.remove(List.of("batch", "byZone", "batchSoak", "soak"));
        }
        root.set("request", request);
        Drainer drainer = saved.drainer();
        if (drainer != null) {
            root.putObject("drainer")
                    .put("name", drainer.name())
                    .put("maxSurge", drainer.pace().surge().toString())
                    .put("maxUnavailable", drainer.pace().unavailable().toString());
        }
        root.put("upgradesControlPlane", saved.upgradesControlPlane());
        ArrayNode harms = root.putArray("harm");
        saved.harms()
                .forEach(harm -> harms.addObject()
                        .put("object", harm.object().toString())
                        .put("code", harm.code().toString())
                        .put("severity", harm.blocks() ? "blocker" : "warning")
                        .put("message", plain(harm.message())));
        describe(plan, root);
        String checksum = checksumOf(root);
        String heading = "# Run this with: replank " + (drainer == null ? "upgrade" : "follow") + " --plan FILE\n"
                + "# It runs only on this cluster, as this request, and with no harm but what is listed.\n"
                + "# Comments may be added. A change to any value voids it.\n";
        try {
            Files.writeString(file, heading + YamlFile.write(root.put("checksum", checksum)));
        } catch (IOException e) {
            throw cannotWrite(file, RunJournal.causeOf(e));
        }
        tell.accept("The plan is in " + file
                + (saved.verdict() == Plan.Verdict.BLOCKED
                        ? ". It is blocked, and will not run."
                        : ", with the checksum " + checksum + "."));
    }

    private static void describe(Plan plan, ObjectNode root) {
        Forecast forecast = plan.forecast();
        ObjectNode expected = root.putObject("forecast");
        plan.pools()
                .forEach(pool -> expected.withArrayProperty("pools")
                        .add(pool.name() + ": " + pool.outdated() + " of " + Words.count(pool.nodes(), "node")
                                + " to upgrade"));
        expected.put("podMoves", forecast.moves())
                .put("peakExtraNodes", forecast.peakExtraNodes())
                .put("time", seconds(forecast.time()));
        ArrayNode down = expected.putArray("down");
        forecast.downtime().forEach((workload, time) -> down.add(workload + " for " + seconds(time)));
        Set<Harm> listed = Set.copyOf(Harm.in(plan));
        plan.findings().stream()
                .filter(finding -> !finding.blocks() && !listed.contains(Harm.of(finding)))
                .forEach(finding -> root.withArrayProperty("warnings")
                        .add(plain(finding.object() + " (" + finding.code() + "). " + finding.message())));
    }

    private static String seconds(Duration time) {
        return Durations.format(time.truncatedTo(ChronoUnit.SECONDS));
    }

    /** Throws {@link BadInput}, naming the file. */
    static PlanFile read(String file) {
        return new YamlFile("saved plan", 64, HINT).read(file, PlanFile::checked);
    }

    private static PlanFile checked(JsonNode document) {
        if (!(document instanceof ObjectNode root)
                || !root.path("kind").asText().equals(KIND)) {
            throw new BadInput("it is not a saved plan." + HINT + " An Upgrade manifest goes with -f.");
        }
        int format = root.path("formatVersion").asInt();
        if (format > FORMAT) {
            throw new BadInput("it is a plan of format " + format + ", and this replank reads format " + FORMAT
                    + ". Use the replank that made it, or plan again with this one.");
        }
        JsonNode stated = root.remove("checksum");
        String checksum = checksumOf(root);
        if (stated == null || !stated.asText().equals(checksum)) {
            throw new BadInput("it has been edited or damaged since it was made, as its checksum "
                    + (stated == null ? "is missing" : "does not match") + ". Use the original, or plan again.");
        }
        try {
            return new PlanFile(planIn(root), checksum);
        } catch (DateTimeParseException e) {
            throw new BadInput("its madeAt is not a time. Plan again.", e);
        }
    }

    private static SavedPlan planIn(JsonNode root) {
        List<String> refusals = new ArrayList<>();
        root.path("blockers").forEach(each -> refusals.add(each.asText()));
        SortedMap<Ref, String> uids = new TreeMap<>();
        root.path("cluster")
                .properties()
                .forEach(each ->
                        uids.put(Ref.parse(each.getKey()), each.getValue().asText()));
        List<Harm> harms = new ArrayList<>();
        for (JsonNode harm : root.path("harm")) {
            harms.add(new Harm(
                    Words.parse(FindingCode.class, harm.path("code").asText(), "finding's code"),
                    Ref.parse(harm.path("object").asText()),
                    harm.path("severity").asText().equals("blocker"),
                    harm.path("message").asText()));
        }
        return new SavedPlan(
                Instant.parse(root.path("madeAt").asText()),
                Words.parse(Plan.Verdict.class, root.path("verdict").asText(), "verdict"),
                refusals,
                new ClusterIdentity(uids),
                SpecJson.read(root.path("request")).withControls(UpgradeSpec.Controls.NONE),
                root.has("drainer") ? drainerIn(root.path("drainer")) : null,
                root.path("upgradesControlPlane").asBoolean(),
                harms);
    }

    private static Drainer drainerIn(JsonNode saved) {
        Drainer named =
                ProviderRegistry.BUILT_IN.drainerNamed(saved.path("name").asText());
        return named.with(new Drainer.Pace(
                IntOrPercent.parse(saved.path("maxSurge").asText()),
                IntOrPercent.parse(saved.path("maxUnavailable").asText()),
                named.pace().pause()));
    }

    private static String checksumOf(JsonNode values) {
        try {
            byte[] canonical = JsonMapper.builder()
                    .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
                    .build()
                    .writeValueAsBytes(values);
            return "sha256:"
                    + HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(canonical));
        } catch (JsonProcessingException | NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String plain(String text) {
        return Redactor.line(PlainText.line(text));
    }
}
