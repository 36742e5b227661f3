"""A node's disk: a small ext4 file system on a loop device, which can fill up and lose power."""

import contextlib
import errno
import fcntl
import os
import struct

from sandbox import LIBC, SCRATCH, command

SIZE = 512 << 20
SHUT_DOWN, WITHOUT_FLUSHING = 0x8004587D, 2  # EXT4_IOC_SHUTDOWN, EXT4_GOING_FLAGS_NOLOGFLUSH


class Disk:
    def __init__(self, name):
        self.image, self.root = SCRATCH / f"{name}.image", SCRATCH / name
        self.data, self.filler = self.root / "data", self.root / "filler"
        self.root.mkdir()
        self.format()

    def format(self):
        self.image.touch()
        os.truncate(self.image, SIZE)
        command("mkfs.ext4", "-q", "-m", 0, "-b", 4096, self.image)
        self.mount()

    def mount(self):
        command("mount", "-o", "loop,noinit_itable", self.image, self.root)

    @contextlib.contextmanager
    def opened(self):
        descriptor = os.open(self.root, os.O_RDONLY)
        yield descriptor
        os.close(descriptor)

    def wipe(self):
        command("umount", self.root)
        self.image.unlink()
        self.format()

    def cut_power(self):
        """Forgets whatever is only in the page cache."""
        with self.opened() as root:
            fcntl.ioctl(root, SHUT_DOWN, struct.pack("I", WITHOUT_FLUSHING))
        command("umount", self.root)
        self.mount()

    def write_back(self):
        with self.opened() as root:
            LIBC.syncfs(root)

    def fill(self, leaving):
        with open(self.filler, "ab") as filler:
            space = os.statvfs(self.root)
            wanted = space.f_bavail * space.f_frsize - leaving
            try:
                if wanted > 0:
                    os.posix_fallocate(filler.fileno(), filler.tell(), wanted)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def make_room(self):
        self.filler.unlink(missing_ok=True)
        self.write_back()  # Or a power cut would bring the filler back.

    def files(self, folder=""):
        return sorted(self.data / parent / name
                      for parent, _, names in os.walk(self.data / folder) for name in names)
