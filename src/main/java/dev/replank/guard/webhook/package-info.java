/**
 * How the API server asks the guard about an eviction: the HTTPS server, its certificate and its registration. Nothing
 * here decides, except that an eviction passes whenever something goes wrong.
 */
@NullMarked
package dev.replank.guard.webhook;

import org.jspecify.annotations.NullMarked;
