package dev.replank.text;

import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Patterns for names: {@code *} is any text, slashes included, and {@code ?} any one character. */
public final class Globs {
    private Globs() {}

    public static Pattern of(String glob) {
        return Pattern.compile(glob.replaceAll("\\*+", "*")
                .codePoints()
                .mapToObj(each -> switch (each) {
                    case '*' -> ".*";
                    case '?' -> ".";
                    default -> Pattern.quote(Character.toString(each));
                })
                .collect(Collectors.joining()));
    }
}
