package dev.replank.cli;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/** Guesses what a mistyped word was meant to be. picocli's own guess for a flag looks at its first two letters alone. */
final class Spelling {
    private static final int MOST_EDITS = 2;
    private static final int SHORTEST = 4;

    private Spelling() {}

    static Optional<String> nearest(String typed, Collection<String> known) {
        return known.stream()
                .filter(word -> typed.length() >= SHORTEST && word.length() >= SHORTEST)
                .filter(word -> word.startsWith(typed) || edits(typed, word) <= MOST_EDITS)
                .min(Comparator.comparingInt(word -> edits(typed, word)));
    }

    /** The Levenshtein distance. */
    private static int edits(String from, String to) {
        int[] above = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int[] row = new int[above.length];
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replaced = above[j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                row[j] = Math.min(replaced, Math.min(above[j], row[j - 1]) + 1);
            }
            above = row;
        }
        return above[to.length()];
    }
}
