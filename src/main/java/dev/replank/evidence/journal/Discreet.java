package dev.replank.evidence.journal;

import java.util.regex.Pattern;

/** What of a text may be kept in a file that gets passed around. */
final class Discreet {
    private static final int LONGEST = 600;
    private static final Pattern LOGIN = Pattern.compile("://[^/\\s]*@");
    private static final Pattern QUERY = Pattern.compile("(://[^\\s?#]*)[?#]\\S*");

    private Discreet() {}

    /** The first line, since a hook's output follows it, and with no URL's login or query. */
    static String line(String text) {
        String first = text.lines().findFirst().orElse("");
        String bare = QUERY.matcher(LOGIN.matcher(first).replaceAll("://")).replaceAll("$1");
        return bare.length() > LONGEST ? bare.substring(0, LONGEST) + "..." : bare;
    }
}
