/**
 * The cluster and an upgrade as immutable records, the indexed view over them, and the actions and signals that pass
 * between the engine and a world. Only the fields that replank uses are kept. Depends on the JDK alone.
 */
@NullMarked
package dev.replank.model;

import org.jspecify.annotations.NullMarked;
