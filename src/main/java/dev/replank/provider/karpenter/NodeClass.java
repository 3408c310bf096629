package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A NodePool's node class. Each cloud has a kind of its own, and only an EC2NodeClass tells of its images. */
record NodeClass(JsonNode json) {
    /** As in amazon-eks-node-al2023-x86_64-standard-1.33-v20250610 and bottlerocket-aws-k8s-1.33-x86_64-v1.40.0-807acc8b. */
    private static final Pattern MINOR =
            Pattern.compile("(?:^amazon-eks-.*?|k8s|EKS_Optimized)[-_](1\\.\\d{2})(?!\\d)");

    Ref ref() {
        return new Ref(json.path("kind").asText(), "", json.at("/metadata/name").asText());
    }

    Conditions conditions() {
        return new Conditions(json);
    }

    /** Such as {@code al2023@latest}, whose AMIs follow the control plane's version; empty if it has none. */
    String alias() {
        return json.at("/spec/amiSelectorTerms/0/alias").asText();
    }

    /** Whether it selects its AMIs whatever the control plane's version is. */
    boolean isPinned() {
        return !json.at("/spec/amiSelectorTerms").isEmpty() && alias().isEmpty();
    }

    /** The minor versions of the AMIs that it resolves to now, as far as their names tell. */
    List<Version> versions() {
        return json.at("/status/amis")
                .valueStream()
                .map(ami -> MINOR.matcher(ami.path("name").asText()))
                .filter(Matcher::find)
                .map(found -> Version.parse(found.group(1)))
                .distinct()
                .toList();
    }

    /** Whether it is known to give this minor version, and no other. */
    boolean gives(Version version) {
        return !versions().isEmpty() && versions().stream().allMatch(version::sameMinor);
    }

    boolean resolvesTo(String image) {
        return json.at("/status/amis")
                .valueStream()
                .anyMatch(ami -> ami.path("id").asText().equals(image));
    }

    String shownVersions() {
        return versions().stream().map(Version::majorMinor).collect(Collectors.joining(" and "));
    }
}
