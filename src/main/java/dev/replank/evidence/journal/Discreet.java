package dev.replank.evidence.journal;

import java.util.regex.Pattern;

/** What of a text may be kept in a file that gets passed around. */
final class Discreet {
    private static final int LONGEST = 600;
    private static final Pattern LOGIN = Pattern.compile("://[^/\\s]*@");
    private static final Pattern QUERY = Pattern.compile("(://[^\\s?#]*)[?#]\\S*");

    /** How a platform tells of a program that failed. What it printed comes after the next colon. */
    private static final Pattern OUTPUT = Pattern.compile("((?:^|: )(?:hook|ssh to) \\S+ [^:]*):.*", Pattern.DOTALL);

    private Discreet() {}

    /** The first line, with nothing that a hook or a node printed, and no URL's login or query. */
    static String line(String text) {
        String first = OUTPUT.matcher(text.lines().findFirst().orElse("")).replaceFirst("$1");
        String bare = QUERY.matcher(LOGIN.matcher(first).replaceAll("://")).replaceAll("$1");
        return bare.length() > LONGEST ? bare.substring(0, LONGEST) + "..." : bare;
    }
}
