package dev.replank.kube.snapshot;

import dev.replank.cluster.Kind;
import dev.replank.text.BadInput;
import dev.replank.text.PlainText;
import dev.replank.text.Words;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.function.IORunnable;

/**
 * Reads a cluster from snapshots and from what kubectl prints, as files, folders, globs and archives. See docs/reference/formats.md for the
 * forms and the limits.
 *
 * <p>A file that is given alone must be a dump. Among others, a file that cannot be read is passed over, unless its name or its text
 * shows that it was meant to hold objects that a plan needs.
 */
public final class Dumps {
    private static final String STDIN = "-";

    private static final String KINDS =
            Stream.of(Kind.values()).map(Kind::title).collect(Collectors.joining("|", "[\"']?((", ")(List)?|List)\\b"));

    private static final Pattern STARTS_AS_MANIFEST = Pattern.compile(
            "(\u00EF\u00BB\u00BF)?(\\s|---|[\\[{]|(#|```|Warning: |No resources found)[^\n]*+){0,200}+\"?(apiVersion|kind|items)\"?\\s*:");
    private static final Pattern NAMES_A_KIND =
            Pattern.compile("(?s).*?\\b(kind\"?\\s*:\\s*" + KINDS + "|apiVersion\\W+v1\\W+items\\b)");
    private static final Pattern LATER_DOCUMENT = Pattern.compile("\nkind: *" + KINDS);

    /** How a file came to be read. */
    private enum Origin {
        ALONE,
        /** Named with others, as by a shell's glob. */
        NAMED,
        /** In a folder or an archive. */
        FOUND
    }

    private final DumpLimits limits;
    private final DumpContents contents;
    /** The folders that are support bundles. */
    private final Set<String> bundles = new HashSet<>();

    private Dumps(DumpLimits limits) {
        this.limits = limits;
        contents = new DumpContents(limits);
    }

    /** Throws {@link BadInput}, naming the file and the line. The file {@code -} is stdin, which is left open. */
    public static Dump read(List<String> files, InputStream stdin) {
        return read(files, stdin, DumpLimits.USUAL);
    }

    static Dump read(List<String> files, InputStream stdin, DumpLimits limits) {
        return new Dumps(limits).readAll(files.stream().distinct().toList(), stdin);
    }

    private Dump readAll(List<String> words, InputStream stdin) {
        Map<Path, Origin> files = new LinkedHashMap<>();
        for (String word : words) {
            if (word.equals(STDIN)) {
                explaining("stdin", () -> read(new DumpFile("stdin", ""), stdin, Origin.ALONE));
            } else {
                explaining(word, () -> find(word, words.size() == 1, files));
            }
        }
        files.keySet().forEach(path -> noteBundle(new DumpFile(path)));
        files.forEach((path, origin) -> explaining(path.toString(), () -> readFile(path, origin)));
        return contents.dump(Words.some(
                words.stream().map(word -> word.equals(STDIN) ? "stdin" : word).toList(), 2));
    }

    private static void find(String word, boolean only, Map<Path, Origin> files) throws IOException {
        List<Path> paths = DumpPaths.matching(word);
        for (Path path : paths) {
            if (Files.isDirectory(path)) {
                DumpPaths.filesIn(path).forEach(file -> files.putIfAbsent(file, Origin.FOUND));
            } else if (Files.notExists(path)) {
                throw new NoSuchFileException(word);
            } else {
                files.put(path, only && paths.size() == 1 ? Origin.ALONE : Origin.NAMED);
            }
        }
    }

    private void noteBundle(DumpFile file) {
        String bundle = file.bundle();
        if (bundle != null && file.kindInBundle() != null) {
            bundles.add(bundle);
        }
    }

    private void readFile(Path path, Origin origin) throws IOException {
        DumpFile file = new DumpFile(path);
        if (origin != Origin.ALONE && file.isUnrelated(bundles)) {
            return;
        }
        if (origin != Origin.FOUND && Files.isRegularFile(path)) {
            limits.checkFile(Files.size(path));
            // Whether an archive is a bundle must be known before its first file is read.
            try (InputStream bytes = open(path)) {
                Packing.unpack(Packing.gunzipped(bytes), (entry, unused) -> noteBundle(inside(file, entry)));
            }
        }
        try (InputStream bytes = open(path)) {
            read(file, bytes, origin);
        }
    }

    /** A channel's stream seeks to see what is available, which fails on a pipe such as {@code <(kubectl ...)}. */
    private static InputStream open(Path path) throws IOException {
        return Files.isRegularFile(path) ? Files.newInputStream(path) : new FileInputStream(path.toFile());
    }

    private static DumpFile inside(DumpFile archive, String entry) {
        return new DumpFile(archive.name() + ", " + PlainText.line(entry), archive.path() + "/" + entry);
    }

    private void read(DumpFile file, InputStream packed, Origin origin) throws IOException {
        PushbackInputStream bytes = Packing.gunzipped(new BufferedInputStream(packed, 1 << 16));
        if (origin == Origin.FOUND || !Packing.unpack(bytes, (entry, each) -> readEntry(inside(file, entry), each))) {
            readText(file, new DumpText(bytes, limits), origin);
        }
    }

    private void readEntry(DumpFile file, InputStream bytes) throws IOException {
        noteBundle(file);
        if (!file.isUnrelated(bundles)) {
            read(file, bytes, Origin.FOUND);
        }
    }

    private void readText(DumpFile file, DumpText text, Origin origin) throws IOException {
        contents.gaps().note(file);
        Kind implied = file.kindInBundle();
        if (implied != null && file.listsErrors()) {
            if (text.skipPast(Pattern.compile("\""))) {
                contents.gaps().failedToList(implied);
            }
            return;
        }
        if (origin == Origin.FOUND && !file.hasManifestExtension() && !text.startsWith(STARTS_AS_MANIFEST)) {
            return;
        }
        boolean needed = origin == Origin.ALONE
                || (file.isNamedForAKind() && file.hasManifestExtension())
                || text.startsWith(NAMES_A_KIND)
                || DocumentSplitter.atKubectlError(text);
        int before = contents.added();
        try {
            try {
                new DocumentSplitter(text, limits, contents, implied == null || implied.isCustom() ? null : implied)
                        .read();
            } catch (MalformedDump later) {
                contents.finishFile();
                throw later;
            }
            contents.finishFile();
        } catch (MalformedDump malformed) {
            long line = malformed.lineOr(text.line());
            if (needed || contents.added() > before || text.skipPast(LATER_DOCUMENT)) {
                throw new BadInput(file.name() + ", line " + line + ": " + malformed.getMessage());
            } else if (origin == Origin.NAMED) {
                contents.gaps().passedOver(file);
            }
        }
    }

    private static void explaining(String name, IORunnable reading) {
        try {
            reading.run();
        } catch (NoSuchFileException | InvalidPathException absent) {
            throw new BadInput(name + ": there is no such file. Check the name.");
        } catch (AccessDeniedException denied) {
            throw new BadInput(denied.getFile() + ": permission to read it is denied. Check its owner and mode.");
        } catch (MalformedDump malformed) {
            throw new BadInput(name + ": " + malformed.getMessage());
        } catch (IOException failed) {
            throw new BadInput(name + ": it cannot be read: " + failed.getMessage() + ".");
        }
    }
}
