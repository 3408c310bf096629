package dev.replank.kube.snapshot;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** Finds the files that a glob or a folder stands for, in the order of their names. */
final class DumpPaths {
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");

    private DumpPaths() {}

    /** What a shell would make of the word, had it not been quoted. A file that has the very name comes first. */
    static List<Path> matching(String word) throws IOException {
        Matcher wildcard = WILDCARD.matcher(word);
        if (!wildcard.find() || Files.exists(Path.of(word))) {
            return List.of(Path.of(word));
        }
        int cut = word.lastIndexOf('/', wildcard.start()) + 1;
        Path folder = Path.of(word.substring(0, cut));
        String glob = word.substring(cut).replaceAll("/+$", "");
        PathMatcher matcher;
        try {
            // In a shell, **/ also matches no folder at all.
            matcher = folder.getFileSystem().getPathMatcher("glob:" + glob.replace("**/", "{,**/}"));
        } catch (PatternSyntaxException malformed) {
            throw new NoSuchFileException(word);
        }
        int depth = glob.contains("**") ? Integer.MAX_VALUE : glob.split("/", -1).length;
        List<Path> found = below(folder, depth).stream()
                .filter(matcher::matches)
                .map(folder::resolve)
                .toList();
        if (found.isEmpty()) {
            throw new MalformedDump("no file matches it. Check the pattern.");
        }
        return found;
    }

    static List<Path> filesIn(Path folder) throws IOException {
        return below(folder, Integer.MAX_VALUE).stream()
                .map(folder::resolve)
                .filter(Files::isRegularFile)
                .toList();
    }

    /** Relative to the folder, without what is hidden, such as {@code .git}. Links to other folders are not followed. */
    private static List<Path> below(Path folder, int depth) throws IOException {
        Path real = folder.toRealPath();
        try (Stream<Path> all = Files.walk(real, depth)) {
            return all.skip(1)
                    .map(real::relativize)
                    .filter(path -> !(File.separator + path).contains(File.separator + "."))
                    .sorted()
                    .toList();
        } catch (UncheckedIOException failed) {
            throw failed.getCause();
        }
    }
}
