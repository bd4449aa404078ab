package io.adverb.run.device;

import io.adverb.abi.GidCodec;
import io.adverb.abi.Ucma;
import io.adverb.abi.Uverbs;
import io.adverb.linux.Descriptors;
import io.adverb.linux.FileId;
import io.adverb.linux.RawFiles;
import io.adverb.run.program.Marks;
import io.adverb.soft.link.HostAddress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The files of {@code /sys} and {@code /dev} by which programs find the devices, as plain files in the run's folder. */
public final class Sysfs {
    /** The version of rxe's own additions to the commands. */
    public static final int RXE_ABI_VERSION = 2;

    private static final String DEVICE_NUMBER = Marks.DEVICE_MAJOR + ":" + Marks.DEVICE_MINOR;
    private static final String VERBS = "sys/class/infiniband_verbs/";

    private final Path root;
    private final Set<Path> folders = new HashSet<>();
    private final Map<FileId, NativeDevice> nodes = new HashMap<>();

    public Sysfs(Path root, NativeDevices devices) {
        this.root = root;
        folders.add(root);
        makeNode("rdma_cm");
        write("sys/class/misc/rdma_cm/abi_version", Integer.toString(Ucma.RDMA_USER_CM_ABI_VERSION));
        write("sys/class/misc/rdma_cm/dev", DEVICE_NUMBER);
        write(VERBS + "abi_version", Integer.toString(Uverbs.IB_USER_VERBS_ABI_VERSION));
        for (NativeDevice device : devices.all()) {
            nodes.put(makeNode(device.fileName()), device);
            describe(device);
        }
    }

    /** Returns the device whose file in {@code /dev/infiniband} this is, or null for the connection manager's. */
    public @Nullable NativeDevice deviceOf(FileId node) {
        return nodes.get(node);
    }

    /** The names and formats are those of {@code drivers/infiniband/core/sysfs.c} in Linux. */
    private void describe(NativeDevice device) {
        String verbs = VERBS + device.fileName() + "/";
        write(verbs + "ibdev", device.name());
        write(verbs + "abi_version", Integer.toString(RXE_ABI_VERSION));
        write(verbs + "dev", DEVICE_NUMBER);
        String top = "sys/class/infiniband/" + device.name() + "/";
        String guid = GidCodec.gidText(
                ByteBuffer.allocate(Long.BYTES).putLong(device.guid()).array());
        write(top + "node_type", "1: CA");
        write(top + "node_desc", "Adverb software adapter");
        write(top + "node_guid", guid);
        write(top + "sys_image_guid", guid);
        write(top + "fw_ver", "");
        write(top + "parent", device.gids().primary().interfaceName());
        write(top + "device/net/" + device.gids().primary().interfaceName(), "");
        String port = top + "ports/1/";
        write(port + "link_layer", "Ethernet");
        write(port + "state", "4: ACTIVE");
        write(port + "phys_state", "5: LinkUp");
        write(port + "rate", "10 Gb/sec (1X QDR)");
        write(port + "cap_mask", "0x" + HexFormat.of().toHexDigits(NativeDevice.PORT_CAPABILITIES));
        write(port + "lid", "0x0");
        write(port + "sm_lid", "0x0");
        write(port + "sm_sl", "0");
        write(port + "lid_mask_count", "0");
        write(port + "pkeys/0", "0xffff");
        for (int index = 0; index < device.gids().length(); index++) {
            writeGid(port, device.gids(), index);
        }
        device.gids().onChange(index -> writeGid(port, device.gids(), index));
    }

    /** Linux refuses to read the type and interface of an empty entry. Here they are missing. */
    private void writeGid(String port, GidTable gids, int index) {
        HostAddress entry = gids.find(index);
        if (entry != null) {
            write(port + "gid_attrs/types/" + index, "RoCE v2");
            write(port + "gid_attrs/ndevs/" + index, entry.interfaceName());
        }
        write(port + "gids/" + index, GidCodec.gidText(entry == null ? new byte[16] : GidCodec.toGid(entry.address())));
        if (entry == null) {
            root.resolve(port + "gid_attrs/types/" + index).toFile().delete();
            root.resolve(port + "gid_attrs/ndevs/" + index).toFile().delete();
        }
    }

    private FileId makeNode(String name) {
        Path node = write("dev/infiniband/" + name, "");
        node.toFile().setLastModified(Marks.NODE_MODIFIED_SECONDS * 1000);
        int descriptor = RawFiles.open(node.toString(), RawFiles.O_RDONLY);
        try {
            return FileId.of(Marks.mark(descriptor));
        } finally {
            Descriptors.close(descriptor);
        }
    }

    /** Replaces a file at once, since programs may be reading it. */
    private Path write(String name, String line) {
        Path file = root.resolve(name);
        Path next = root.resolve("next");
        try {
            makeFolder(Objects.requireNonNull(file.getParent()));
            Files.writeString(next, line + "\n");
            RunFolder.setMode(next, 0644);
            return Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write " + file + "; set TMPDIR to a folder with room", e);
        }
    }

    private void makeFolder(Path folder) throws IOException {
        if (folders.add(folder)) {
            makeFolder(Objects.requireNonNull(folder.getParent()));
            RunFolder.setMode(Files.createDirectory(folder), 0755);
        }
    }
}
