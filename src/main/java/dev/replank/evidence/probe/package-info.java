/** Sends requests at a steady rate, and adds up what came of them. */
@NullMarked
package dev.replank.evidence.probe;

import org.jspecify.annotations.NullMarked;
