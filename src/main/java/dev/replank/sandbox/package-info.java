/**
 * A real Kubernetes control plane on loopback, with simulated machines, Services that answer HTTP, and an observer.
 * It uses no other part of replank, so that what it measures does not depend on the code that it judges.
 */
@NullMarked
package dev.replank.sandbox;

import org.jspecify.annotations.NullMarked;
