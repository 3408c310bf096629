/** Upgrades the machines of a kubeadm cluster in place, over SSH. */
@NullMarked
package dev.replank.platform.kubeadm;

import org.jspecify.annotations.NullMarked;
