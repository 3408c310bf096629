/** Decides which {@code Upgrade} resource to carry out and when, and tells a cluster's monitoring how that goes. */
@NullMarked
package dev.replank.operator;

import org.jspecify.annotations.NullMarked;
