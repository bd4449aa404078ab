package io.adverb.soft.link.capture;

import io.adverb.RdmaException;
import io.adverb.soft.journal.Journal;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A capture's newest packets, within a limit. At half of it, {@code x.pcap} becomes {@code x.older.pcap} and starts
 * afresh. It does not write through a channel, which an interrupt of the program's thread would close.
 */
final class CaptureFile {
    /** A file lock keeps out only other processes. */
    private static final Set<Path> IN_USE = ConcurrentHashMap.newKeySet();

    private static final String TAKEN = "another device is writing it";

    private final Path path;
    private final Path older;
    private final long halfLimitBytes;
    private @Nullable RandomAccessFile file;
    private long writtenBytes;

    CaptureFile(Path asked, long limitBytes) {
        halfLimitBytes = limitBytes / 2;
        try {
            create(asked);
            path = asked.toRealPath();
        } catch (IOException e) {
            throw refusal(asked, reason(e));
        }
        older = path.resolveSibling(path.getFileName().toString().replaceFirst("(?<=.)(\\.[^.]*)?$", ".older$0"));
        if (!IN_USE.add(path)) {
            throw refusal(asked, TAKEN);
        }
        try {
            begin();
            // It would pass for this capture's.
            Files.deleteIfExists(older);
        } catch (IOException e) {
            close();
            throw refusal(asked, reason(e));
        }
    }

    /** Writes whole records, or returns false. The first failure ends the capture, and leaves the file readable. */
    boolean append(byte[] records, int bytes) {
        if (file == null) {
            return false;
        }
        try {
            RandomAccessFile current = file;
            if (writtenBytes + bytes > halfLimitBytes) {
                closeFile();
                // Someone may have moved it away, to keep it.
                if (Files.exists(path)) {
                    Files.move(path, older, StandardCopyOption.REPLACE_EXISTING);
                }
                create(path);
                current = begin();
            }
            write(current, records, bytes);
            return true;
        } catch (IOException e) {
            closeFile();
            Journal.warn("the capture in " + path + " has stopped: " + reason(e));
            return false;
        }
    }

    void close() {
        closeFile();
        IN_USE.remove(path);
    }

    /** A capture holds keys and data, so a new file is for this user alone. */
    private static void create(Path path) throws IOException {
        try {
            if (path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
                Files.createFile(
                        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            } else {
                Files.createFile(path);
            }
        } catch (FileAlreadyExistsException e) {
            if (!Files.isRegularFile(path)) {
                throw new IOException("it is not a regular file", e);
            }
        }
    }

    private RandomAccessFile begin() throws IOException {
        RandomAccessFile opened = new RandomAccessFile(path.toFile(), "rw");
        file = opened;
        // A byte far past the end, since on Windows a lock keeps out readers too.
        if (opened.getChannel().tryLock(Long.MAX_VALUE - 1, 1, false) == null) {
            throw new IOException(TAKEN);
        }
        opened.setLength(0);
        writtenBytes = 0;
        byte[] header = Frames.fileHeader();
        write(opened, header, header.length);
        return opened;
    }

    private void write(RandomAccessFile to, byte[] records, int bytes) throws IOException {
        try {
            to.write(records, 0, bytes);
        } catch (IOException e) {
            to.setLength(writtenBytes);
            throw e;
        }
        writtenBytes += bytes;
    }

    private void closeFile() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            Journal.warn("the capture in " + path + " may be incomplete: " + reason(e));
        }
        file = null;
    }

    private static String reason(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "its folder does not exist";
            case AccessDeniedException _ -> "permission is denied";
            default -> String.valueOf(failure.getMessage());
        };
    }

    private static RdmaException refusal(Path path, String why) {
        return new RdmaException(
                RdmaException.Reason.SYSTEM, "cannot capture to '" + path + "' (" + why + "): name another file");
    }
}
