package dev.replank.provider.eks;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import dev.replank.cluster.Ref;
import dev.replank.provider.support.AwsSession;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.services.eks.model.Addon;
import software.amazon.awssdk.services.eks.model.AddonIssue;
import software.amazon.awssdk.services.eks.model.AddonStatus;
import software.amazon.awssdk.services.eks.model.DescribeAddonRequest;
import software.amazon.awssdk.services.eks.model.EksException;
import software.amazon.awssdk.services.eks.model.ResolveConflicts;
import software.amazon.awssdk.services.eks.model.Update;
import software.amazon.awssdk.services.eks.model.UpdateAddonRequest;

/** One of EKS's add-ons, as it is installed. Its configuration may hold secrets, and so may what EKS says about it. */
record AddOn(Addon described) {
    /** Pods need the network before they need names. AWS gives no order. */
    private static final List<String> FIRST = List.of("vpc-cni", "coredns", AddOnVersions.KUBE_PROXY);

    /** Masking a shorter text would garble a message, and hide nothing that could not be guessed. */
    private static final int SHORTEST_SECRET = 4;

    /** In the order of their updates. */
    static List<AddOn> all(EksApi cluster) throws InterruptedException {
        var pages = cluster.eks().listAddonsPaginator(ask -> ask.clusterName(cluster.name()));
        List<String> names = AwsSession.all("eks:ListAddons", pages::addons);
        List<AddOn> all = new ArrayList<>();
        for (String name : Stream.concat(
                        FIRST.stream().filter(names::contains), names.stream().sorted())
                .distinct()
                .toList()) {
            all.add(read(cluster, name));
        }
        return all;
    }

    static AddOn read(EksApi cluster, String name) throws InterruptedException {
        var request = DescribeAddonRequest.builder()
                .clusterName(cluster.name())
                .addonName(name)
                .build();
        return new AddOn(
                AwsSession.call("eks:DescribeAddon", () -> cluster.eks().describeAddon(request))
                        .addon());
    }

    String name() {
        return described.addonName();
    }

    String version() {
        return described.addonVersion();
    }

    Ref ref() {
        return new Ref("AddOn", "", name());
    }

    boolean isHealthy() {
        return described.status() == AddonStatus.ACTIVE && issues().isEmpty();
    }

    /** Its status, and what EKS finds wrong with it. */
    String condition() {
        return described.statusAsString() + ": "
                + EksApi.reasons(issues().stream()
                        .map(each -> EksApi.reason(each.codeAsString(), masked(each.message()), each.resourceIds())));
    }

    /** Starts an update that keeps the configuration, the role, and edits made in the cluster. */
    Update update(EksApi cluster, String to, String token) throws InterruptedException {
        // Pod Identity associations stay as they are only if the request leaves them out.
        var request = UpdateAddonRequest.builder()
                .clusterName(cluster.name())
                .addonName(name())
                .addonVersion(to)
                .resolveConflicts(ResolveConflicts.PRESERVE)
                .configurationValues(described.configurationValues())
                .serviceAccountRoleArn(described.serviceAccountRoleArn())
                .clientRequestToken(token)
                .build();
        return EksApi.change("eks:UpdateAddon", () -> {
            try {
                return cluster.eks().updateAddon(request).update();
            } catch (EksException refusal) {
                AwsErrorDetails details = refusal.awsErrorDetails();
                String words = "add-on " + name() + " to " + to + ": "
                        + Objects.requireNonNullElse(masked(details.errorMessage()), "");
                throw refusal.toBuilder()
                        .awsErrorDetails(details.toBuilder().errorMessage(words).build())
                        .build();
            }
        });
    }

    /** EKS's words without the configuration's values, whether they are quoted whole or in part. */
    @Nullable
    String masked(@Nullable String words) {
        if (words == null) {
            return null;
        }
        List<String> secrets = values().stream()
                .flatMap(value -> Stream.of(
                        Stream.of(value),
                        Pattern.compile("\\s+").splitAsStream(value),
                        Pattern.compile("\\W+").splitAsStream(value)))
                .flatMap(parts -> parts)
                .filter(part -> part.length() >= SHORTEST_SECRET)
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
        String masked = words;
        for (String secret : secrets) {
            masked = masked.replace(secret, "***");
        }
        return masked;
    }

    /** The configuration is JSON or YAML. If it cannot be read, its keys count as values too. */
    private List<String> values() {
        String text = Objects.requireNonNullElse(described.configurationValues(), "");
        List<String> values = new ArrayList<>();
        try (JsonParser parser = new YAMLFactory().createParser(text)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isScalarValue()) {
                    values.add(parser.getText());
                }
            }
            return values;
        } catch (IOException unreadable) {
            return List.of(text);
        }
    }

    private List<AddonIssue> issues() {
        return described.health() == null ? List.of() : described.health().issues();
    }

    /** It leaves out the configuration. */
    @Override
    public String toString() {
        return name() + " " + version();
    }
}
