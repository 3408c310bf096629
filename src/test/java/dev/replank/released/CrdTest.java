package dev.replank.released;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.kube.codec.UpgradeJson;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The CustomResourceDefinition must accept and keep every Upgrade that {@code crd.yaml} does. */
class CrdTest {
    private static final Pattern UNCHANGED = Pattern.compile(
            "&&\\(has\\(self.spec.(\\w+)\\)\\?has\\(oldSelf.spec.\\1\\)&&self.spec.\\1==oldSelf.spec.\\1:!has\\(oldSelf.spec.\\1\\)\\)");

    @Test
    void theDefinitionThatReplankInstallsAcceptsAllThatItDid() throws IOException {
        assertCompatible(UpgradeJson.crd());
    }

    @Test
    void theChartsDefinitionAcceptsAllThatItDid() throws IOException {
        assertCompatible(new YAMLMapper().readTree(new File("charts/replank/crds/upgrades.yaml")));
    }

    private static void assertCompatible(JsonNode now) throws IOException {
        JsonNode released = Golden.tree("crd.yaml");
        for (String at : List.of(
                "/apiVersion",
                "/kind",
                "/metadata/name",
                "/spec/group",
                "/spec/scope",
                "/spec/names",
                "/spec/versions/0/name",
                "/spec/versions/0/served",
                "/spec/versions/0/storage",
                "/spec/versions/0/subresources")) {
            Golden.assertHolds(at, now.at(at), released.at(at));
        }
        assertThat(columns(now)).containsSubsequence(columns(released));
        String schema = "/spec/versions/0/schema/openAPIV3Schema";
        assertAccepts("", now.at(schema), released.at(schema));
    }

    private static List<String> columns(JsonNode definition) {
        return definition
                .at("/spec/versions/0/additionalPrinterColumns")
                .valueStream()
                .map(column -> column.path("name") + " " + column.path("type") + " " + column.path("jsonPath") + " "
                        + column.path("priority").asInt())
                .toList();
    }

    /** A keyword with no case here, such as a type or a default, must be the same on both sides. */
    private static void assertAccepts(String path, JsonNode now, JsonNode released) {
        assertThat(now.isObject()).as("%s has a schema", path).isTrue();
        Set<String> keywords = new TreeSet<>();
        now.fieldNames().forEachRemaining(keywords::add);
        released.fieldNames().forEachRemaining(keywords::add);
        for (String keyword : keywords) {
            String at = path + " " + keyword;
            JsonNode is = now.path(keyword);
            JsonNode was = released.path(keyword);
            switch (keyword) {
                case "description" -> {}
                case "properties" ->
                    was.properties()
                            .forEach(field -> assertAccepts(
                                    path + "." + field.getKey(), is.path(field.getKey()), field.getValue()));
                case "items", "additionalProperties" -> assertAccepts(path + "[]", is, was);
                case "required" -> assertThat(texts(is)).as(at).isSubsetOf(texts(was));
                case "x-kubernetes-validations" ->
                    assertThat(rules(is).stream().map(rule -> withoutNewFields(rule, released)))
                            .as(at)
                            .containsExactlyInAnyOrderElementsOf(rules(was));
                case "enum", "pattern", "format", "minimum", "maximum", "maxItems", "maxLength" ->
                    assertThat(is.isMissingNode() || (!was.isMissingNode() && isNoTighter(keyword, is, was)))
                            .as("%s: %s is no tighter than %s", at, is, was)
                            .isTrue();
                default -> assertThat(is.toString()).as(at).isEqualTo(was.toString());
            }
        }
    }

    private static boolean isNoTighter(String keyword, JsonNode is, JsonNode was) {
        return switch (keyword) {
            case "enum" -> texts(is).containsAll(texts(was));
            case "minimum" -> is.asDouble() <= was.asDouble();
            case "maximum", "maxItems", "maxLength" -> is.asDouble() >= was.asDouble();
            // One more alternative in a group, the unit of days, only adds to what matches.
            case "pattern" -> is.asText().replace("|h|d)", "|h)").equals(was.asText());
            default -> is.equals(was);
        };
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    private static List<String> rules(JsonNode validations) {
        return validations
                .valueStream()
                .map(each -> each.path("rule").asText().replaceAll("\\s", ""))
                .toList();
    }

    /** A clause that only keeps a field from changing holds for every Upgrade that lacks the field. */
    private static String withoutNewFields(String rule, JsonNode released) {
        return UNCHANGED
                .matcher(rule)
                .replaceAll(clause -> released.at("/properties/spec/properties").has(clause.group(1)) ? "$0" : "");
    }
}
