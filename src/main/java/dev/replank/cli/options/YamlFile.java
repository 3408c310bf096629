package dev.replank.cli.options;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;

/**
 * A kind of file that holds one YAML or JSON document, however an editor or a shell has saved it.
 *
 * @param hint a sentence, after a space, that says where such a file comes from
 */
record YamlFile(String what, int mebibytes, String hint) {
    private static final Pattern JSON_START = Pattern.compile("\\s*\\{\\s*\"");

    static String write(JsonNode document) {
        try {
            return YAMLMapper.builder()
                    .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER)
                    .disable(YAMLGenerator.Feature.SPLIT_LINES)
                    .build()
                    .writeValueAsString(document);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private int mostBytes() {
        return mebibytes << 20;
    }

    /** Throws {@link BadInput}, naming the file. */
    <T> T read(String file, Function<JsonNode, T> meaning) {
        try {
            return meaning.apply(onlyDocument(decode(bytesOf(file))));
        } catch (BadInput e) {
            throw bad(file, String.valueOf(e.getMessage()), e);
        } catch (JsonProcessingException e) {
            // The parser's own message quotes the file, and the wrong file may hold secrets.
            JsonLocation at = e.getLocation();
            String cause = e.getOriginalMessage().startsWith("Duplicate field")
                    ? "a field is given twice"
                    : "it is not valid YAML or JSON";
            throw bad(file, (at == null ? "" : "line " + at.getLineNr() + ": ") + cause + ". Correct it.", null);
        } catch (NoSuchFileException e) {
            throw bad(file, "there is no such file. Check the path.", e);
        } catch (IOException e) {
            String cause = e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
            throw bad(file, "it cannot be read (" + cause + "). Check the path.", e);
        }
    }

    private byte[] bytesOf(String file) throws IOException {
        if (file.equals(SpecFile.STDIN)) {
            return System.in.readNBytes(mostBytes() + 1);
        }
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            return in.readNBytes(mostBytes() + 1);
        }
    }

    /** PowerShell's {@code >} writes UTF-16. */
    private String decode(byte[] bytes) {
        if (bytes.length > mostBytes()) {
            throw new BadInput("it is over " + mebibytes + " MiB, and so no " + what
                    + ". A dump of the cluster goes with --from.");
        }
        boolean wide = bytes.length > 1 && (bytes[0] & 0xfe) == 0xfe && (bytes[1] & 0xfe) == 0xfe;
        String text = new String(bytes, wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8);
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    private JsonNode onlyDocument(String text) throws IOException {
        LoaderOptions limits = new LoaderOptions();
        limits.setCodePointLimit(mostBytes());
        ObjectMapper mapper = JSON_START.matcher(text).lookingAt()
                ? new ObjectMapper()
                : new YAMLMapper(YAMLFactory.builder().loaderOptions(limits).build());
        mapper.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
        List<JsonNode> documents = new ArrayList<>();
        try (JsonParser parser = refusingAliases(mapper.createParser(text))) {
            while (parser.nextToken() != null) {
                JsonNode document = mapper.readTree(parser);
                if (!isBlank(document)) {
                    documents.add(document);
                }
            }
        }
        if (documents.size() != 1) {
            throw new BadInput(
                    "it holds " + Words.count(documents.size(), "document") + ", not one " + what + "." + hint);
        }
        return documents.get(0);
    }

    /** The parser would take an alias's name for its value, and overlook a tag such as a template's {@code !Ref}. */
    private static JsonParser refusingAliases(JsonParser parser) {
        if (!(parser instanceof YAMLParser yaml)) {
            return parser;
        }
        return new JsonParserDelegate(yaml) {
            @Override
            public @Nullable JsonToken nextToken() throws IOException {
                JsonToken token = yaml.nextToken();
                String line = "line " + yaml.currentTokenLocation().getLineNr() + ": ";
                if (yaml.isCurrentAlias()) {
                    throw new BadInput(
                            line + "replank does not follow YAML aliases. Write them out, as yq 'explode(.)' does.");
                }
                String tag = yaml.getTypeId();
                if (tag != null && !tag.startsWith("tag:yaml.org,")) {
                    throw new BadInput(line + "replank does not know this YAML tag."
                            + " Write the value out, in quotes if it begins with \"!\".");
                }
                return token;
            }
        };
    }

    static boolean isBlank(JsonNode value) {
        return value.isContainerNode()
                ? value.isEmpty()
                : value.isNull() || value.asText().isEmpty();
    }

    private static BadInput bad(String file, String complaint, @Nullable Exception cause) {
        return new BadInput((file.equals(SpecFile.STDIN) ? "stdin" : file) + ": " + complaint, cause);
    }
}
