package dev.replank.kube.snapshot;

import dev.replank.text.BadInput;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.ProxyInputStream;

/** Reads a cluster from snapshots and from what kubectl prints. See docs/offline.md for the forms and the limits. */
public final class Dumps {
    private static final String STDIN = "-";

    private Dumps() {}

    /** Throws {@link BadInput}, naming the file and the line. The file {@code -} is stdin, which is left open. */
    public static Dump read(List<String> files, InputStream stdin) {
        return read(files, stdin, DumpLimits.USUAL);
    }

    static Dump read(List<String> files, InputStream stdin, DumpLimits limits) {
        DumpContents contents = new DumpContents(limits);
        List<String> distinct = files.stream().distinct().toList();
        for (String file : distinct) {
            try {
                if (file.equals(STDIN)) {
                    read(name(file), stdin, limits, contents);
                } else {
                    readFile(file, limits, contents);
                }
            } catch (NoSuchFileException | InvalidPathException absent) {
                throw new BadInput(file + ": there is no such file. Check the name.");
            } catch (AccessDeniedException denied) {
                throw new BadInput(file + ": permission to read it is denied. Check its owner and mode.");
            } catch (MalformedDump malformed) {
                throw new BadInput(name(file) + ": " + malformed.getMessage());
            } catch (IOException failed) {
                throw new BadInput(name(file) + ": it cannot be read: " + failed.getMessage() + ".");
            }
        }
        return contents.dump(
                String.join(", ", distinct.stream().map(Dumps::name).toList()));
    }

    private static void readFile(String file, DumpLimits limits, DumpContents contents) throws IOException {
        Path path = Path.of(file);
        if (Files.isDirectory(path)) {
            throw new MalformedDump("it is a folder. Name each file in it with --from.");
        }
        limits.checkFile(Files.size(path));
        // A channel's stream seeks to see what is available, which fails on a pipe such as <(kubectl ...).
        try (InputStream bytes = Files.isRegularFile(path) ? Files.newInputStream(path) : new FileInputStream(file)) {
            read(file, bytes, limits, contents);
        }
    }

    private static void read(String name, InputStream bytes, DumpLimits limits, DumpContents contents)
            throws IOException {
        DumpText text = new DumpText(gunzipped(new BufferedInputStream(bytes, 1 << 16)), limits);
        try {
            try {
                new DocumentSplitter(text, limits, contents).read();
            } catch (MalformedDump later) {
                contents.finishFile();
                throw later;
            }
            contents.finishFile();
        } catch (MalformedDump malformed) {
            throw new BadInput(name + ", line " + malformed.lineOr(text.line()) + ": " + malformed.getMessage());
        }
    }

    /** By the first bytes, never the name. The JDK's gzip reader would silently drop a damaged later member. */
    private static InputStream gunzipped(InputStream bytes) throws IOException {
        bytes.mark(2);
        byte[] magic = bytes.readNBytes(2);
        bytes.reset();
        if (!GzipCompressorInputStream.matches(magic, magic.length)) {
            return bytes;
        }
        var damaged = new MalformedDump("its gzip data is cut short or damaged. " + MalformedDump.AGAIN);
        try {
            var gzip = GzipCompressorInputStream.builder().setInputStream(bytes);
            return new ProxyInputStream(gzip.setDecompressConcatenated(true).get()) {
                @Override
                protected void handleIOException(IOException e) throws IOException {
                    throw damaged;
                }
            };
        } catch (IOException badHeader) {
            throw damaged;
        }
    }

    private static String name(String file) {
        return file.equals(STDIN) ? "stdin" : file;
    }
}
