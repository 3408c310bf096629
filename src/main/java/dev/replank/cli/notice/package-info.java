/** What a run tells those who do not watch its terminal: notices for a chat channel, and the same as lines of JSON. */
@NullMarked
package dev.replank.cli.notice;

import org.jspecify.annotations.NullMarked;
