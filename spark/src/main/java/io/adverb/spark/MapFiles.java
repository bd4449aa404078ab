package io.adverb.spark;

import java.nio.file.Path;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import scala.Option;

/**
 * What one map wrote.
 *
 * @param index the offset of each reducer's block and then the data's length, as big-endian longs
 * @param checksums see {@link StoredChecksums}
 */
record MapFiles(Path data, Path index, Path checksums) {
    static MapFiles of(IndexShuffleBlockResolver resolver, int shuffleId, long mapId) {
        return new MapFiles(
                resolver.getDataFile(shuffleId, mapId).toPath(),
                resolver.getIndexFile(shuffleId, mapId, Option.empty()).toPath(),
                checksumsOf(resolver, shuffleId, mapId, Option.empty()));
    }

    /** The folders are those of another executor on this host, or none for this one's. */
    static Path checksumsOf(IndexShuffleBlockResolver resolver, int shuffleId, long mapId, Option<String[]> folders) {
        return resolver.getChecksumFile(shuffleId, mapId, StoredChecksums.ALGORITHM, folders)
                .toPath();
    }
}
