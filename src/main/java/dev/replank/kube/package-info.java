/**
 * The API server: finding and reaching it, lists and watches into the view, actions into requests, the Lease and the
 * {@code Upgrade} resource. It speaks plain JSON, and repeats no request on its own.
 */
@NullMarked
package dev.replank.kube;

import org.jspecify.annotations.NullMarked;
