/** Runs a program of this machine within limits of time and output. */
@NullMarked
package dev.replank.platform.process;

import org.jspecify.annotations.NullMarked;
