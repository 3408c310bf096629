package dev.replank.kube.snapshot;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import dev.replank.cluster.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/**
 * Cuts a file into JSON values and YAML documents, in any mix, and gives each to a parser of its own. It drops what
 * collects between them when commands append to one file: byte order marks, kubectl's warnings, a ticket's code fences, and the logs in a cluster-info dump.
 */
final class DocumentSplitter {
    private static final String BYTE_ORDER_MARK = "\u00EF\u00BB\u00BF";
    private static final String NO_RESOURCES = "No resources found";
    private static final String LOG = "==== START logs for ";
    private static final Pattern LOG_TITLE = Pattern.compile(LOG + "([^\n]{1,450} ====)");
    private static final List<String> KUBECTL_ERRORS =
            List.of("Error from server", "error: ", "Unable to connect to", "The connection to the server");
    private static final Pattern REST_OF_LINE = Pattern.compile("[^\n]+");
    private static final Pattern COMMENT = Pattern.compile("[ \t\r]*+#|%YAML");
    private static final Pattern MARKER = Pattern.compile("(---|\\.\\.\\.)(?=\\s|\\z)");

    /** Blank lines, comments and markers, many at a time. The indent of a line with content is left, for YAML. */
    private static final Pattern FILLER =
            Pattern.compile("[ \t\r]{1000,}|([ \t\r]*+(#[^\n]*+)?\n|(---|\\.\\.\\.)(?=\\s))++|[ \t\r]++\\z");

    /** Braces around keys without quotes are YAML, as {@code kubectl -o kyaml} prints it. */
    private static final Pattern JSON_START = Pattern.compile("\\s*+[\\[{][\\[{\\s]*+([\"}\\]]|\\z)");

    private static final JsonFactory JSON =
            JsonFactory.builder().disable(JsonFactory.Feature.CHARSET_DETECTION).build();
    private static final JsonFactory YAML = yaml();

    private final DumpText text;
    private final DumpLimits limits;
    private final Documents documents;
    private final DumpGaps gaps;
    private boolean empty = true;

    DocumentSplitter(DumpText text, DumpLimits limits, DumpContents contents, @Nullable Kind implied) {
        gaps = contents.gaps();
        this.text = text;
        this.limits = limits;
        documents = new Documents(text, contents, implied);
    }

    void read() throws IOException {
        while (skipToContent()) {
            empty = false;
            var source = new Section(text.startsWith(JSON_START));
            try {
                if (source.json) {
                    readJson(source);
                } else {
                    readYaml(source);
                }
            } catch (JsonProcessingException malformed) {
                throw explain(malformed, source);
            }
        }
        if (empty) {
            throw new MalformedDump("it is empty. " + MalformedDump.AGAIN);
        }
    }

    private void readJson(Section source) throws IOException {
        try (JsonParser parser = JSON.createParser(source)) {
            int unused = 0;
            try {
                documents.read(new Tokens(parser, source.firstLine, limits));
                unused = parser.releaseBuffered(OutputStream.nullOutputStream());
            } finally {
                text.endBulk(unused, parser.currentLocation().getLineNr() - 1);
            }
        }
    }

    private void readYaml(Section source) throws IOException {
        try (JsonParser parser = YAML.createParser(new InputStreamReader(source, StandardCharsets.UTF_8))) {
            documents.read(new Tokens(parser, source.firstLine, limits));
            if (parser.nextToken() != null) {
                throw new MalformedDump("more follows a document without a line of --- between them. Add one.");
            }
        }
    }

    /** The parsers' own messages quote the text, so only their positions are used. */
    private IOException explain(JsonProcessingException malformed, Section source) {
        JsonLocation location = malformed.getLocation();
        long line = location == null ? text.line() : source.firstLine + location.getLineNr() - 1;
        for (Throwable cause = malformed; cause != null; cause = cause.getCause()) {
            if (cause instanceof MalformedDump fromReader) {
                return fromReader;
            }
            if (cause instanceof MarkedYAMLException marked && marked.getProblemMark() != null) {
                line = source.firstLine + marked.getProblemMark().getLine();
            }
        }
        if (source.json && source.ended) {
            return new MalformedDump(line, "it is cut short. " + MalformedDump.AGAIN);
        }
        String invalid = "this is not valid " + (source.json ? "JSON" : "YAML") + ", or is cut short. ";
        return new MalformedDump(line, invalid + MalformedDump.WHAT_TO_GIVE);
    }

    /** False at the end of the file. */
    private boolean skipToContent() throws IOException {
        while (true) {
            skipKubectlMessage();
            if (!text.skip(FILLER) && !text.skip(MARKER) && !skipLog()) {
                if (!text.startsWith(COMMENT)) {
                    return text.available() > 0;
                }
                skipRestOfLine();
            }
        }
    }

    /** Call at the start of a line. */
    private void skipKubectlMessage() throws IOException {
        while (text.startsWith(BYTE_ORDER_MARK)) {
            text.move(BYTE_ORDER_MARK.length());
        }
        if (atKubectlError(text)) {
            throw new MalformedDump(
                    "kubectl reported an error here, so objects may be missing. Fix that, and take the dump again.");
        }
        empty &= !text.startsWith(NO_RESOURCES);
        if (text.startsWith(NO_RESOURCES)
                || text.startsWith("Warning: ")
                || text.startsWith("Cluster info dumped to ")
                || text.startsWith("```")) {
            skipRestOfLine();
        }
    }

    static boolean atKubectlError(DumpText text) throws IOException {
        for (String error : KUBECTL_ERRORS) {
            if (text.startsWith(error)) {
                return true;
            }
        }
        return false;
    }

    /** A log may hold anything, and need not end its last line, so only the mark that names the same container ends it. */
    private boolean skipLog() throws IOException {
        long start = text.line();
        String title = text.take(LOG_TITLE);
        if (title == null) {
            return false;
        }
        gaps.noteClusterInfo();
        if (!text.skipPast(Pattern.compile("==== END logs for " + title, Pattern.LITERAL))) {
            throw new MalformedDump(start, "it is cut short, in the log that starts here. " + MalformedDump.AGAIN);
        }
        return true;
    }

    private void skipRestOfLine() throws IOException {
        while (text.skip(REST_OF_LINE)) {}
    }

    private static JsonFactory yaml() {
        LoaderOptions options = new LoaderOptions();
        // This limit is on a whole document, and a List is one document. DumpText limits each object instead.
        options.setCodePointLimit(Integer.MAX_VALUE);
        var builder = YAMLFactory.builder().loaderOptions(options);
        return builder.enable(YAMLParser.Feature.EMPTY_STRING_AS_NULL).build();
    }

    /**
     * What one parser reads. A JSON value shows its own end, so its parser reads on and gives back what it did not use.
     * A YAML document is the lines up to the next marker or JSON value.
     */
    private final class Section extends InputStream {
        private final boolean json;
        private final long firstLine = text.line();
        private boolean atLineStart;
        private boolean ended;
        private int column;

        Section(boolean json) {
            this.json = json;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int filled = 0;
            // SnakeYAML copies what it holds at each read, so short reads would slow it down.
            do {
                filled += Math.max(0, readSome(into, offset + filled, length - filled));
            } while (!json && !ended && filled < length);
            return filled == 0 && ended ? -1 : filled;
        }

        private int readSome(byte[] into, int offset, int length) throws IOException {
            // Nearly every line of YAML is indented, and so needs no closer look.
            if (atLineStart && !ended && !text.startsWith(" ")) {
                skipKubectlMessage();
                ended = text.startsWith(MARKER) || text.startsWith("{") || text.startsWith(LOG);
            }
            int count = ended ? -1 : json ? text.readBulk(into, offset, length) : text.readLine(into, offset, length);
            ended = count < 0;
            if (!json && !ended) {
                atLineStart = into[offset + count - 1] == '\n';
                column = atLineStart ? 0 : column + count;
            }
            if (column > limits.line()) {
                throw new MalformedDump("the line is longer than " + DumpLimits.spell(limits.line()) + ". "
                        + MalformedDump.WHAT_TO_GIVE);
            }
            return count;
        }
    }
}
