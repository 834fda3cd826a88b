"""Prints each file and directory that west reads to resolve a workspace's manifest."""

import os
import sys

from west.manifest import Manifest

topdir = sys.argv[1]
read = set()


def note(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], (str, os.PathLike)):
        read.add(os.path.abspath(arguments[0]))


sys.addaudithook(note)
Manifest.from_topdir(topdir)
for path in sorted(read):
    # Python may load more of its own modules meanwhile.
    if not path.endswith((".py", ".pyc")) and not path.startswith(("/dev/", "/proc/")):
        print(path)
