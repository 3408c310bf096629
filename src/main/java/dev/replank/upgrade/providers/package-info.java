/** Finds a cluster's providers, checks a request against them, and routes each call to the provider of its pool. */
@NullMarked
package dev.replank.upgrade.providers;

import org.jspecify.annotations.NullMarked;
