package dev.replank.cli.notice;

import dev.replank.text.PlainText;
import dev.replank.text.Redactor;
import dev.replank.text.ShellCommand;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps text from the cluster from mentioning anyone, making a link or leaving its code block in a chat message.
 *
 * <p>A code block alone is not enough: Slack links an address inside one, and it and Mattermost read {@code <!channel>} anywhere.
 * Slack's HTML entities will not do either, as Markdown shows one in a code block as it is typed.
 */
final class ChatText {
    /** What makes a mention, an address or a domain name of the text around it. */
    private static final Pattern JOINT = Pattern.compile(
            "@|:(?=//)|(?<=\\b(?i:mailto|tel|sms|xmpp)):|(?<=[^\\s.])[.\\u3002\\uff0e\\uff61](?=[\\p{L}\\p{M}]{2})|(?<=(?i:www))\\.");

    private static final Pattern ENTITY = Pattern.compile("&(?=#?\\w+;)");
    private static final Pattern MARKUP = Pattern.compile("[<`]|" + ENTITY);
    /** The pieces of a line that {@link ShellCommand} wrote: {@code $'…'}, {@code '…'}, an escaped character, or bare words. */
    private static final Pattern PIECE = Pattern.compile("\\$?'[^']*'|\\\\.|[^'$\\\\]+");

    private ChatText() {}

    static String span(String text) {
        return "`" + inert(Redactor.line(text)) + "`";
    }

    static String block(List<String> lines) {
        return fenced(lines.stream().map(ChatText::inert));
    }

    /** Each command still means the same to a shell. */
    static String commands(List<String> commands) {
        return fenced(commands.stream()
                .map(line ->
                        PIECE.matcher(line).replaceAll(piece -> Matcher.quoteReplacement(inertPiece(piece.group())))));
    }

    private static String inert(String text) {
        String plain = PlainText.line(text).replace('<', '\u2039').replace('`', '\'');
        return JOINT.matcher(ENTITY.matcher(plain).replaceAll("[&]")).replaceAll("[$0]");
    }

    /** Closing and reopening the quotes parts a joint. Markup, which only occurs in quotes, is written as a number. */
    private static String inertPiece(String piece) {
        String reopening = piece.startsWith("$") ? "'$'" : "''";
        String parted = JOINT.matcher(piece).replaceAll("$0" + Matcher.quoteReplacement(reopening));
        return MARKUP.matcher(parted)
                .replaceAll(markup -> Matcher.quoteReplacement(String.format(
                        Locale.ROOT, "'$'\\%03o%s", (int) markup.group().charAt(0), reopening)));
    }

    private static String fenced(Stream<String> lines) {
        return lines.collect(Collectors.joining("\n", "```\n", "\n```"));
    }
}
