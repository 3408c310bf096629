/** IBM Cloud Kubernetes Service. */
@NullMarked
package dev.replank.platform.iks;

import org.jspecify.annotations.NullMarked;
