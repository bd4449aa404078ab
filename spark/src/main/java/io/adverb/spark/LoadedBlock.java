package io.adverb.spark;

import io.netty.buffer.ByteBuf;

/** A block in memory, with what {@link StoredChecksums} has for it. The holder owns one reference to the bytes. */
record LoadedBlock(ByteBuf bytes, long checksum) {}
