package dev.replank.bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The live heap of a JVM, in MiB after a full collection, at each fifth of its work. */
record Footprint(List<Long> liveHeap) {
    static final Footprint NONE = new Footprint(List.of());
    private static final int SAMPLES = 5;

    /** Returns once the last sample is taken. */
    static Footprint follow(Process jvm, DoubleSupplier done) throws IOException, InterruptedException {
        var heap = new ArrayList<Long>();
        while (heap.size() < SAMPLES && !jvm.waitFor(200, TimeUnit.MILLISECONDS)) {
            if (done.getAsDouble() >= (heap.size() + 1.0) / SAMPLES) {
                String jcmd =
                        Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
                Process histogram = new ProcessBuilder(jcmd, Long.toString(jvm.pid()), "GC.class_histogram")
                        .redirectErrorStream(true)
                        .start();
                Matcher total = Pattern.compile("Total +\\d+ +(\\d+)")
                        .matcher(new String(histogram.getInputStream().readAllBytes(), StandardCharsets.UTF_8));
                if (total.find()) {
                    heap.add(Long.parseLong(total.group(1)) >> 20);
                }
            }
        }
        return new Footprint(heap);
    }

    /** The largest sample over the first. A run that could not be sampled meets no target. */
    double growth() {
        return liveHeap.size() > 1 ? (double) Collections.max(liveHeap) / liveHeap.get(0) : Double.POSITIVE_INFINITY;
    }
}
