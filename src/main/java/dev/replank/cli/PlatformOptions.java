package dev.replank.cli;

import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.platform.Platform;
import dev.replank.platform.hooks.Hooks;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say who makes and removes machines. */
final class PlatformOptions {
    @Mixin
    SshOptions ssh = new SshOptions();

    @Option(
            names = "--hooks",
            paramLabel = "DIR",
            description = "A folder of executables that add, remove and upgrade machines.")
    @Nullable
    Path hooks;

    /** The platform, if one was named, once it is known to be able to do all that the request needs. */
    @Nullable
    Platform find(Request request) {
        if (hooks == null) {
            return null;
        }
        if (request.target().image().equals("latest")) {
            throw new BadInput("hooks cannot say which image is the latest. Give --image its id.");
        }
        Hooks platform = new Hooks(hooks);
        platform.require(
                request.pace().strategy() == Strategy.IN_PLACE
                        ? EnumSet.of(Verb.UPGRADE_NODE)
                        : request.scope().only() == Request.Part.CONTROL_PLANE
                                        && platform.verbs().contains(Verb.UPGRADE_CONTROL_PLANE)
                                ? EnumSet.noneOf(Verb.class)
                                : EnumSet.of(Verb.ADD_NODE, Verb.REMOVE_NODE));
        return platform;
    }

    Platform require(Request request) {
        Platform platform = find(request);
        if (platform == null) {
            throw new BadInput("replank does not know how to make this cluster's machines. Give --hooks DIR.");
        }
        return platform;
    }

    /** These flags, for a command that the user can paste. */
    List<String> arguments() {
        return hooks == null ? List.of() : List.of("--hooks", hooks.toString());
    }
}
