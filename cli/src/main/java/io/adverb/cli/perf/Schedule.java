package io.adverb.cli.perf;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How long a run takes.
 *
 * @param warmUp null to go on until the compiler has gone quiet
 */
record Schedule(@Nullable Duration warmUp, Duration measured) {}
