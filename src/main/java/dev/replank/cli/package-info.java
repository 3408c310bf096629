/** The command line: arguments in, text and exit codes out. No rule about clusters belongs here. */
@NullMarked
package dev.replank.cli;

import org.jspecify.annotations.NullMarked;
