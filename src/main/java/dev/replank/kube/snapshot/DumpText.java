package dev.replank.kube.snapshot;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import com.fasterxml.jackson.core.util.BufferRecycler;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One file's text as valid UTF-8, whatever its encoding, with a look-ahead, a line count and the limits on size. One
 * parser after another reads it. Patterns and prefixes see each byte as one character.
 */
final class DumpText {
    private static final int BUFFER = 1 << 16;
    private static final int LOOK_AHEAD = 2048;
    private static final int LONGEST_MATCH = 512;

    private final InputStream source;
    private final DumpLimits limits;
    private final CharsetDecoder decoder;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER).flip();

    /** Even if each of these bytes turns into three, they fit in the buffer beside the look-ahead. */
    private final ByteBuffer raw = ByteBuffer.allocate(BUFFER / 4).flip();

    private long line = 1;
    private long loaded;
    private long loadedAtObject;
    private boolean ended;

    /** Jackson tells UTF-8 from UTF-16, with or without a byte order mark. */
    DumpText(InputStream bytes, DumpLimits limits) throws IOException {
        int count = bytes.readNBytes(raw.array(), 0, Integer.BYTES);
        raw.limit(count);
        var context = new IOContext(
                StreamReadConstraints.defaults(),
                StreamWriteConstraints.defaults(),
                ErrorReportConfiguration.defaults(),
                new BufferRecycler(),
                ContentReference.unknown(),
                false);
        String encoding = new ByteSourceJsonBootstrapper(context, raw.array(), 0, count)
                .detectEncoding()
                .getJavaName();
        this.decoder = Charset.forName(encoding).newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
        this.source = bytes;
        this.limits = limits;
    }

    /** The line of the next character. */
    long line() {
        return line;
    }

    /** Restarts the count towards the limit on one object. */
    void nextObject() {
        loadedAtObject = loaded;
    }

    /** How much is at hand: at least {@value #LOOK_AHEAD} bytes, or the rest of the file. */
    int available() throws IOException {
        while (buffer.remaining() < LOOK_AHEAD && !ended) {
            load();
        }
        return buffer.remaining();
    }

    private String ahead() throws IOException {
        int count = Math.min(available(), LOOK_AHEAD);
        return new String(buffer.array(), buffer.position(), count, StandardCharsets.ISO_8859_1);
    }

    boolean startsWith(Pattern pattern) throws IOException {
        return pattern.matcher(ahead()).lookingAt();
    }

    boolean startsWith(String prefix) throws IOException {
        int most = Math.min(prefix.length(), available());
        int same = 0;
        while (same < most && (buffer.get(buffer.position() + same) & 0xFF) == prefix.charAt(same)) {
            same++;
        }
        return same == prefix.length();
    }

    /** Passes over the pattern if it comes next, and returns whether it did. */
    boolean skip(Pattern pattern) throws IOException {
        Matcher match = pattern.matcher(ahead());
        boolean found = match.lookingAt();
        move(found ? match.end() : 0);
        return found;
    }

    /** Like {@link InputStream#read(byte[], int, int)}, but stops after the next line break. */
    int readLine(byte[] into, int offset, int length) throws IOException {
        int most = Math.min(length, available());
        int count = Math.min(1, most);
        while (count < most && buffer.get(buffer.position() + count - 1) != '\n') {
            count++;
        }
        buffer.get(buffer.position(), into, offset, count);
        move(count);
        return count == 0 ? -1 : count;
    }

    /** Counts no lines, as a JSON parser does that anyway. Call {@link #endBulk} afterwards. */
    int readBulk(byte[] into, int offset, int length) throws IOException {
        int count = Math.min(length, available());
        buffer.get(into, offset, count);
        return count == 0 ? -1 : count;
    }

    /** Takes back the unused end of the last read. */
    void endBulk(int unused, int lineBreaks) {
        buffer.position(buffer.position() - unused);
        line += lineBreaks;
    }

    void move(int count) {
        for (int left = count; left > 0; left--) {
            line += buffer.get() == '\n' ? 1 : 0;
        }
    }

    private void load() throws IOException {
        if (loaded - loadedAtObject > limits.object() + (long) BUFFER) {
            throw new MalformedDump("one object is larger than " + DumpLimits.spell(limits.object())
                    + ", which is more than a cluster stores. " + MalformedDump.WHAT_TO_GIVE);
        }
        raw.compact();
        int count = source.read(raw.array(), raw.position(), raw.remaining());
        ended = count < 0;
        raw.position(raw.position() + Math.max(0, count)).flip();
        buffer.compact();
        if (decoder.charset().equals(StandardCharsets.UTF_8) && isAscii(raw)) {
            loaded += raw.remaining();
            buffer.put(raw);
        } else {
            CharBuffer chars = CharBuffer.allocate(raw.remaining());
            decoder.decode(raw, chars, ended);
            loaded += chars.position();
            buffer.put(StandardCharsets.UTF_8.encode(chars.flip()));
        }
        buffer.flip();
        limits.checkFile(loaded);
    }

    /** Nearly all of a dump is ASCII, and decoding it would add a fifth to the time. */
    private static boolean isAscii(ByteBuffer bytes) {
        long bits = 0;
        int at = 0;
        for (; at + Long.BYTES <= bytes.limit(); at += Long.BYTES) {
            bits |= bytes.getLong(at);
        }
        for (; at < bytes.limit(); at++) {
            bits |= bytes.get(at);
        }
        return (bits & 0x8080808080808080L) == 0;
    }

    /** Passes over all up to the end of the next match, which must be short. False if the file ends first. */
    boolean skipPast(Pattern pattern) throws IOException {
        while (true) {
            nextObject();
            String window = ahead();
            Matcher match = pattern.matcher(window);
            if (match.find()) {
                move(match.end());
                return true;
            }
            if (window.length() < LOOK_AHEAD) {
                return false;
            }
            move(LOOK_AHEAD - LONGEST_MATCH);
        }
    }

    /** Passes over the pattern if it comes next, and returns its first group; else null. */
    @Nullable
    String take(Pattern pattern) throws IOException {
        Matcher match = pattern.matcher(ahead());
        if (!match.lookingAt()) {
            return null;
        }
        move(match.end());
        return match.group(1);
    }
}
