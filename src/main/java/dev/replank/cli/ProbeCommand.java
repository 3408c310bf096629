package dev.replank.cli;

import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.ProbeSummary;
import dev.replank.probe.Authorities;
import dev.replank.probe.Probe;
import dev.replank.probe.ProbeRequest;
import dev.replank.probe.ProbeStats;
import dev.replank.probe.ProbeUrl;
import dev.replank.probe.Sample;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "probe",
        description = {
            "Send requests to URLs at a steady rate, and measure their latency and each outage.",
            "It needs no cluster. Ctrl-C ends it and prints the summary."
        },
        exitCodeList = {"0:Every request succeeded.", "1:Some request failed.", "2:Bad usage or input."},
        footer = {
            "  replank probe https://shop.example.com/healthz --interval 100ms --quiet",
            "  replank probe http://localhost:8080 --identify header:X-Pod-Name",
            "  replank probe tcp://db.example.com:5432 --duration 1m -o json"
        })
final class ProbeCommand extends Subcommand {
    private static final int MOST_OPEN = 2500;
    private static final Pattern HEADER = Pattern.compile("([-!#$%&'*+.^_`|~\\w]+):([^\\r\\n\\x00]*)");
    private static final Pattern STATUSES = Pattern.compile("([2-5]\\d\\d)(?:-([2-5]\\d\\d))?");
    /** How long open requests get after Ctrl-C. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    @Parameters(arity = "1..*", paramLabel = "URL", description = "http://, https:// or tcp://HOST:PORT.")
    List<String> urls = new ArrayList<>();

    @Option(
            names = "--interval",
            paramLabel = "DURATION",
            description = "The time between requests to each URL. Default: 1s.")
    Duration interval = Duration.ofSeconds(1);

    @Option(
            names = "--duration",
            paramLabel = "DURATION",
            description = "How long to send requests for. Default: until Ctrl-C.")
    @Nullable
    Duration duration;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            description = "How long a request may take, from the name lookup to the end of the body. Default: 2s.")
    Duration timeout = ProbeRequest.USUAL.timeout();

    @Option(
            names = {"--expect-status", "--status"},
            paramLabel = "CODES",
            description =
                    "The HTTP statuses that count as success, as in 200,204 or 200-299 or 2xx. Default: " + "200-399.")
    @Nullable
    String statuses;

    @Option(
            names = {"-H", "--header"},
            paramLabel = "'NAME: VALUE'",
            description = "Send this header. Host does not change the name that TLS checks. Repeatable.")
    List<String> headers = new ArrayList<>();

    @Option(
            names = {"--ca-file", "--cacert"},
            paramLabel = "FILE",
            description = "Trust only the authorities in this PEM file. Default: Java's trust store.")
    @Nullable
    Path authorities;

    @Option(names = "--keep-alive", description = "Reuse connections. By default each request opens its own.")
    boolean keepAlive;

    @Option(
            names = "--identify",
            paramLabel = "WHAT",
            description = "Count who answered, by header:NAME or by body:REGEX (its first group, else its whole "
                    + "match). A bare word is a header's name.")
    String identify = "";

    @Option(
            names = {"-q", "--quiet"},
            description = "Print only the summary.")
    boolean quiet;

    @Mixin
    OutputOptions output = new OutputOptions();

    @Override
    public Integer call() {

        boolean json = output.isJson();
        List<ProbeUrl> addresses = ProbeUrl.parse(urls);
        ProbeRequest request = request();
        checkRate();
        Map<String, ProbeStats> byUrl = new LinkedHashMap<>();
        addresses.forEach(address -> byUrl.put(address.toString(), new ProbeStats()));
        CompletableFuture<Boolean> stop = new CompletableFuture<>();
        run(addresses, request, stop, sample -> {
            byUrl.computeIfAbsent(sample.url(), url -> new ProbeStats()).add(sample);
            if (!quiet && !json) {
                out().println(ProbeSummary.line(sample));
                // Nobody is reading any more, as after "| head".
                if (out().checkError()) {
                    stop.complete(true);
                }
            }
        });
        if (json) {
            OutputOptions.print(out(), ProbeSummary.json(byUrl));
        } else {
            if (!quiet) {
                out().println();
            }
            byUrl.forEach((url, stats) -> ProbeSummary.print(out(), url, stats));
        }
        boolean failed = byUrl.values().stream().anyMatch(stats -> stats.failed() > 0 || stats.sent() == 0);
        return failed ? ExitCode.FAILED : ExitCode.DONE;
    }

    @SuppressWarnings("try") // The signal handlers stay installed while their resource is open.
    private void run(
            List<ProbeUrl> addresses, ProbeRequest request, CompletableFuture<Boolean> stop, Consumer<Sample> samples) {
        long count = duration == null ? Probe.ENDLESS : duration.minusNanos(1).dividedBy(interval) + 1;
        List<Probe> probes = new ArrayList<>();
        try (Interrupts unused = new Interrupts(() -> stop.complete(true))) {
            addresses.forEach(address -> probes.add(Probe.start(address, request, interval, count, samples)));
            var ended =
                    CompletableFuture.allOf(probes.stream().map(Probe::ended).toArray(CompletableFuture<?>[]::new));
            CompletableFuture.anyOf(ended, stop).join();
            probes.forEach(Probe::stop);
            ended.thenApply(done -> true)
                    .completeOnTimeout(false, GRACE.toMillis() + 100, TimeUnit.MILLISECONDS)
                    .join();
        } finally {
            probes.forEach(Probe::close);
        }
        long unidentified = probes.stream().mapToLong(Probe::unidentified).sum();
        if (unidentified > 0) {
            tell("warning: " + Words.count(unidentified, "answer") + " went unidentified, as the pattern of --identify"
                    + " is too costly for so long a body. Match only the name and the text next to it,"
                    + " as in 'body:pod=(\\S+)'.");
        }
    }

    private void checkRate() {
        if (interval.toMillis() == 0 || timeout.toMillis() == 0 || (duration != null && duration.toMillis() == 0)) {
            String flag =
                    interval.toMillis() == 0 ? "--interval" : timeout.toMillis() == 0 ? "--timeout" : "--duration";
            throw new BadInput(flag + " must be at least 1ms. Raise it, or leave it out.");
        }
        long open = urls.size() * Probe.mostOpen(interval, timeout);
        if (open > MOST_OPEN) {
            throw new BadInput("a server that hangs would hold " + open + " requests open at once, and the limit is "
                    + MOST_OPEN + ". Raise --interval or lower --timeout.");
        }
    }

    private ProbeRequest request() {
        String header = identify.replaceFirst("^header:", "");
        boolean byHeader = identify.isEmpty() || header.matches("[-\\w]+");
        if (!byHeader && identify.startsWith("header:")) {
            throw new BadInput("--identify names no header. Write it as header:X-Pod-Name.");
        }
        return new ProbeRequest(
                timeout,
                statuses == null ? ProbeRequest.USUAL.expected() : expected(statuses),
                headers.stream().map(ProbeCommand::header).toList(),
                authorities == null
                        ? null
                        : Authorities.trusting("--ca-file", authorities).getSocketFactory(),
                keepAlive,
                byHeader ? header.toLowerCase(Locale.ROOT) : "",
                byHeader ? null : pattern(identify.replaceFirst("^body:", "")));
    }

    private static IntPredicate expected(String text) {
        BitSet codes = new BitSet();
        for (String part : text.split(",", -1)) {
            Matcher range = STATUSES.matcher(part.strip().replaceFirst("^(\\d)xx$", "$100-$199"));
            int from = range.matches() ? Integer.parseInt(range.group(1)) : 0;
            int to = from == 0 || range.group(2) == null ? from : Integer.parseInt(range.group(2));
            if (from == 0 || to < from) {
                throw new BadInput("--expect-status takes codes from 200 to 599, as in 200,204 or 200-299, and not \""
                        + part + "\".");
            }
            codes.set(from, to + 1);
        }
        return codes::get;
    }

    private static Map.Entry<String, String> header(String text) {
        Matcher header = HEADER.matcher(text);
        if (!header.matches()) {
            // Not quoted, as it may hold a token.
            throw new BadInput("a header given with -H is malformed. Write it on one line, as 'Name: value'.");
        }
        return Map.entry(header.group(1), header.group(2).strip());
    }

    private static Pattern pattern(String text) {
        try {
            return Pattern.compile(text);
        } catch (PatternSyntaxException e) {
            String fault = "--identify has no valid regular expression (" + e.getDescription() + ").";
            throw new BadInput(fault + " Write it as 'body:pod=(\\S+)'.", e);
        }
    }
}
