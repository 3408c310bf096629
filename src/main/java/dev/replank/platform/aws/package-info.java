/** What EKS, kops and plain Auto Scaling groups share: AWS's clients, credentials and errors. */
@NullMarked
package dev.replank.platform.aws;

import org.jspecify.annotations.NullMarked;
