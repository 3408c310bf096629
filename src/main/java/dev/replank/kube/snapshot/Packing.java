package dev.replank.kube.snapshot;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import org.apache.commons.compress.archivers.ArchiveEntry;
import org.apache.commons.compress.archivers.ArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.TeeInputStream;

/** Opens gzip, tar and zip, which it tells by their first bytes, never by a name. Nothing is written to disk. */
final class Packing {
    private static final int TAR_HEADER = 512;

    @FunctionalInterface
    interface Entries {
        void read(String path, InputStream bytes) throws IOException;
    }

    private Packing() {}

    /** The JDK's gzip reader would silently drop a damaged later member. */
    static PushbackInputStream gunzipped(InputStream packed) throws IOException {
        var bytes = new PushbackInputStream(packed, TAR_HEADER);
        byte[] head = peek(bytes);
        if (!GzipCompressorInputStream.matches(head, head.length)) {
            return bytes;
        }
        var damaged = new MalformedDump("its gzip data is cut short or damaged. " + MalformedDump.AGAIN);
        try {
            var gzip = GzipCompressorInputStream.builder().setInputStream(bytes);
            return new PushbackInputStream(
                    new ProxyInputStream(gzip.setDecompressConcatenated(true).get()) {
                        @Override
                        protected void handleIOException(IOException e) throws IOException {
                            throw damaged;
                        }
                    },
                    TAR_HEADER);
        } catch (IOException badHeader) {
            throw damaged;
        }
    }

    /** Gives each file of an archive to the reader. If the bytes are no archive, it uses none of them and returns false. */
    static boolean unpack(PushbackInputStream bytes, Entries reader) throws IOException {
        byte[] head = peek(bytes);
        boolean tar = TarArchiveInputStream.matches(head, head.length);
        if (!tar && !ZipArchiveInputStream.matches(head, head.length)) {
            return false;
        }
        var end = new EndMark();
        InputStream watched = new TeeInputStream(bytes, end);
        ArchiveInputStream<?> archive =
                tar ? new TarArchiveInputStream(watched) : new ZipArchiveInputStream(watched, "UTF-8", true, true);
        try {
            for (ArchiveEntry entry = archive.getNextEntry(); entry != null; entry = archive.getNextEntry()) {
                boolean link = entry instanceof TarArchiveEntry member && (member.isSymbolicLink() || member.isLink());
                if (!entry.isDirectory() && !link) {
                    reader.read(entry.getName().replace('\\', '/'), archive);
                }
            }
            watched.transferTo(OutputStream.nullOutputStream());
            if (tar ? end.zeros < 2 * TAR_HEADER : !end.ofZip) {
                throw new EOFException();
            }
        } catch (MalformedDump malformed) {
            throw malformed;
        } catch (IOException damaged) {
            throw new MalformedDump("the archive is cut short or damaged. " + MalformedDump.AGAIN);
        }
        return true;
    }

    private static byte[] peek(PushbackInputStream bytes) throws IOException {
        byte[] head = bytes.readNBytes(TAR_HEADER);
        bytes.unread(head);
        return head;
    }

    /** Looks for the mark that closes an archive, since the readers take a cut in an entry's header for the end. */
    private static final class EndMark extends OutputStream {
        private static final int END_OF_ZIP = 0x504B0506;

        private int lastFour;
        private long zeros;
        private boolean ofZip;

        @Override
        public void write(int next) {
            lastFour = lastFour << 8 | (next & 0xFF);
            ofZip |= lastFour == END_OF_ZIP;
            zeros = next == 0 ? zeros + 1 : 0;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            for (int at = offset; at < offset + length; at++) {
                write(bytes[at]);
            }
        }
    }
}
