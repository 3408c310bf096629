package dev.replank.cli;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * While it is open, SIGINT and SIGTERM ask the command to stop, and the process exits with the command's own code. One
 * that is repeated later ends the process at once.
 *
 * <p>A shutdown hook would not do: the JVM's other hooks would take the sandbox down while pods were being handed back.
 * {@code sun.misc.Signal} is kept for this use (JEP 260), and is reached by reflection since javac's warning about it
 * cannot be suppressed.
 */
final class Interrupts implements AutoCloseable {
    /** Wrappers such as timeout(1) deliver one signal twice: to the process, and to its group. */
    private static final Duration ECHO = Duration.ofSeconds(2);

    private final Runnable stop;
    private final Method handle;
    private final Map<Object, Object> earlierHandlers = new LinkedHashMap<>();
    private boolean received;
    private long receivedAt;

    Interrupts(Runnable stop) {
        this.stop = stop;
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            handle = signalType.getMethod("handle", signalType, handlerType);
            Runnable receive = this::receive;
            var run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(receive);
            Object handler = MethodHandleProxies.asInterfaceInstance(
                    handlerType, MethodHandles.dropArguments(run, 0, signalType));
            for (String name : List.of("INT", "TERM")) {
                Object signal = signalType.getConstructor(String.class).newInstance(name);
                earlierHandlers.put(signal, handle.invoke(null, signal, handler));
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this Java runtime does not let replank catch Ctrl-C", e);
        }
    }

    synchronized boolean received() {
        return received;
    }

    private synchronized void receive() {
        if (!received) {
            received = true;
            receivedAt = System.nanoTime();
            stop.run();
        } else if (System.nanoTime() - receivedAt > ECHO.toNanos()) {
            System.err.println("error: stopped at once. Pods may be left released; the same command settles them.");
            System.exit(ExitCode.FAILED);
        }
    }

    @Override
    public void close() {
        try {
            for (Map.Entry<Object, Object> earlier : earlierHandlers.entrySet()) {
                handle.invoke(null, earlier.getKey(), earlier.getValue());
            }
        } catch (IllegalAccessException | InvocationTargetException e) {
            throw new IllegalStateException("cannot restore the handling of Ctrl-C", e);
        }
    }
}
