package io.adverb.messaging;

import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A file as it was offered. It is opened for each use, and refused if its path has come to name another. */
record LeasedFile(Path path, long length, @Nullable Object identity, FileTime created) {
    static LeasedFile of(Path file) throws IOException {
        Path real = file.toRealPath();
        BasicFileAttributes attributes = Files.readAttributes(real, BasicFileAttributes.class);
        if (!attributes.isRegularFile() || !Files.isReadable(real)) {
            throw new IOException(file + " is not a regular file that this process may read");
        }
        return new LeasedFile(real, attributes.size(), attributes.fileKey(), attributes.creationTime());
    }

    MemorySegment map(long offset, int bytes, Arena arena) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            checkSame();
            return channel.map(FileChannel.MapMode.READ_ONLY, offset, bytes, arena);
        }
    }

    /** Unlike a channel, this works on a thread that a handler has left interrupted. */
    byte[] read(long offset, int bytes) throws IOException {
        byte[] contents = new byte[bytes];
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
            checkSame();
            file.seek(offset);
            file.readFully(contents);
        } catch (FileNotFoundException e) {
            checkSame();
            throw e;
        }
        return contents;
    }

    private void checkSame() throws IOException {
        BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
        // A new file may have the inode of the deleted one.
        if (!Objects.equals(now.fileKey(), identity) || (!now.creationTime().equals(created) && keepsCreationTimes())) {
            throw new NoSuchFileException(path.toString());
        }
        if (now.size() < length) {
            throw new EOFException();
        }
    }

    /**
     * Where a file system has no creation times, the JDK gives the time of the last change, which a leased file may move.
     * Elsewhere the two differ for a folder in which a file has been replaced.
     */
    private boolean keepsCreationTimes() throws IOException {
        BasicFileAttributes folder = Files.readAttributes(path.resolveSibling("."), BasicFileAttributes.class);
        return !folder.creationTime().equals(folder.lastModifiedTime());
    }
}
