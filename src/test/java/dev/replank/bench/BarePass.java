package dev.replank.bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.File;
import java.io.IOException;
import java.util.Locale;

/** Parses a JSON file and keeps nothing: the least that any reader of a dump must do. Prints the seconds that it took. */
public final class BarePass {
    private BarePass() {}

    public static void main(String[] args) throws IOException {
        long began = System.nanoTime();

        try (JsonParser parser = new JsonFactory().createParser(new File(args[0]))) {
            while (parser.nextToken() != null) { // The parser has read the token, and nothing is kept.
            }
        }
        System.out.printf(Locale.ROOT, "%.2f%n", (System.nanoTime() - began) / 1e9);
    }
}
