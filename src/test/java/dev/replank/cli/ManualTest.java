package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Holds the README and every page under docs to the commands, flags, files and headings that exist. */
class ManualTest {
    private static final CommandSpec ROOT = Main.everyCommand().getCommandSpec();
    private static final Pattern FENCED = Pattern.compile("(?ms)^ *```.*?$(.*?)^ *```");
    private static final Pattern INDENTED = Pattern.compile("(?m)((?:^ {4}.*\\n)+)");
    private static final Pattern INLINE = Pattern.compile("`([^`]+)`");
    private static final Pattern LINK = Pattern.compile("]\\((?!\\w+:)([^)#\\s]*)(?:#([^)\\s]*))?\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)");

    /** replank where a shell would run it, and not as the name of a namespace or a Helm release. */
    private static final Pattern COMMAND = Pattern.compile(
            "(?m)(?:^|[|;&(:$]|\\b(?:sudo|time|if|then|do|run|with) )\\s*(?:\\w+=\\S* +)*(?:kubectl[ -]|\\./|\\S*bin/)?replank( .*)");

    /** A shell's word. An operator, a comment or the end of an enclosing quote stops the search. */
    private static final Pattern WORD = Pattern.compile("\\G +(?!#)((?:'[^']*'|\"[^\"]*\"|\\\\.|[^\\s|;&()<>'\"])+)");

    private static final Pattern FLAG = Pattern.compile("\\[?(--\\w[-\\w]*|-[A-Za-z])(.*)");

    @Test
    void everyCommandNamesOnlySubcommandsAndFlagsThatExist() throws IOException {
        assertThat(pages().flatMap(page -> unknownWords(read(page)).map(fault -> page + ": " + fault)))
                .isEmpty();
    }

    @Test
    void everyRelativeLinkLeadsToAFileAndAHeading() throws IOException {
        assertThat(pages().flatMap(page -> brokenLinks(page).map(link -> page + ": " + link)))
                .isEmpty();
    }

    @Test
    void anUnknownWordIsFoundHoweverTheCommandIsWritten() {
        String page = """
                Run `replank plan --inline`, `upgrade --to 1.34 --short` or `replank status
                --wrapped`, but not `replank upgarde`.

                    KUBECONFIG=x ./replank --context prod drain node-1 -Z
                    eval "$(replank sandbox upp)"

                ```sh
                $ replank snapshot | kubectl replank plan --from - \\
                    --continued=1
                replank pause --to 1.34
                replank help drian
                ```
                """;
        assertThat(unknownWords(page))
                .containsExactlyInAnyOrder(
                        "replank plan has no --inline",
                        "replank upgrade has no --short",
                        "replank status has no --wrapped",
                        "replank has no upgarde",
                        "replank drain has no -Z",
                        "replank sandbox has no upp",
                        "replank plan has no --continued",
                        "replank pause has no --to",
                        "replank has no drian");
    }

    @Test
    void theFlagsOfOtherProgramsAreLeftAlone() {
        assertThat(unknownWords("""
                    replank follow --yes -- terraform apply --auto-approve
                    replank upgrade --kubeadm-arg --patches=dir --window 'Sat --x' | tee --append log # --comment
                    helm upgrade replank charts/replank -n replank --reuse-values
                """.indent(4))).isEmpty();
    }

    @Test
    void aMissingFileOrHeadingIsFound(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("other.md"), "# Other\n## The `--to` flag, again\n```\n# Comment\n```\n");
        Path page = Files.writeString(folder.resolve("page.md"), """
                # Page
                [a](other.md#the---to-flag-again) [b](#page) [c](https://example.com/#x)
                [d](gone.md) [e](other.md#comment) [f](#other)
                """);
        assertThat(brokenLinks(page)).containsExactly("](gone.md)", "](other.md#comment)", "](#other)");
    }

    private static Stream<String> unknownWords(String page) {
        String prose = FENCED.matcher(page).replaceAll("");
        // In a sentence, `plan --out FILE` stands for a command too.
        Stream<String> inline = firstGroups(INLINE, prose)
                .map(span -> span.replace('\n', ' '))
                .map(span -> ROOT.subcommands().containsKey(span.split(" ", 2)[0]) ? "replank " + span : span);
        return Stream.of(firstGroups(FENCED, page), firstGroups(INDENTED, prose), inline)
                .flatMap(code -> code)
                .flatMap(code -> commandsIn(code.replace("\\\n", " ")))
                .flatMap(ManualTest::unknownWordsOfCommand);
    }

    private static Stream<String> commandsIn(String code) {
        return firstGroups(COMMAND, code).flatMap(rest -> Stream.concat(Stream.of(rest), commandsIn(rest)));
    }

    private static Stream<String> unknownWordsOfCommand(String line) {
        List<String> faults = new ArrayList<>();
        CommandSpec command = ROOT;
        Iterator<String> words =
                firstGroups(WORD, line).takeWhile(word -> !word.equals("--")).iterator();
        while (words.hasNext()) {
            String word = words.next();
            Matcher flag = FLAG.matcher(word);
            CommandLine child = command.subcommands().get(word.replaceFirst("[.,]$", ""));
            if (flag.matches()) {
                OptionSpec option = command.optionsMap().get(flag.group(1));
                if (option == null) {
                    faults.add(command.qualifiedName() + " has no " + flag.group(1));
                } else if (option.arity().min() > 0 && flag.group(2).isEmpty() && words.hasNext()) {
                    words.next();
                }
            } else if (child != null) {
                command = child.getCommandSpec();
            } else if (!command.subcommands().isEmpty() && !Main.VERBS.contains(word)) {
                // Anything but a word in lower case is a placeholder.
                if (word.matches("[a-z][-a-z]*")) {
                    faults.add(command.qualifiedName() + " has no " + word);
                }
                break;
            }
        }
        return faults.stream();
    }

    private static Stream<String> brokenLinks(Path page) {
        return LINK.matcher(prose(page))
                .results()
                .filter(link -> {
                    Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                    return !Files.exists(target)
                            || (link.group(2) != null && !anchors(target).contains(link.group(2)));
                })
                .map(MatchResult::group);
    }

    /** As GitHub derives them. */
    private static List<String> anchors(Path page) {
        return firstGroups(HEADING, prose(page))
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("]\\(.*?\\)|[^-\\w ]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static Stream<String> firstGroups(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }

    private static Stream<Path> pages() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("docs"))) {
            return Stream.concat(
                    Stream.of(Path.of("README.md")),
                    files.filter(file -> file.toString().endsWith(".md")))
                    .toList()
                    .stream();
        }
    }

    private static String prose(Path page) {
        return FENCED.matcher(read(page)).replaceAll("");
    }

    private static String read(Path page) {
        try {
            return Files.readString(page);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
