"""Whether what a node uses stays flat under a steady load."""

import os
import re
from pathlib import Path
from statistics import median

# Each may grow by a tenth and this much.
SLACK = {"KiB of memory": 8192, "files": 20, "descriptors": 20, "mappings": 20, "threads": 0}


def sample(node):
    process = Path(f"/proc/{node.process.pid}")
    return {
        "KiB of memory": int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1]),
        "files": len(node.disk.files()),
        "descriptors": len(os.listdir(process / "fd")),
        "mappings": (process / "maps").read_text().count("\n"),
        "threads": len(os.listdir(process / "task")),
    }


def levels(samples):
    """Each measure in the second quarter, when all has warmed up, and in the last."""
    quarter = max(len(samples) // 4, 1)
    parts = samples[quarter:2 * quarter], samples[-quarter:]
    return {name: [median(each[name] for each in part) for part in parts] for name in SLACK}


def grown(samples):
    return [f"{name} grew from {early:.0f} to {late:.0f}"
            for name, (early, late) in levels(samples).items() if late > early * 1.1 + SLACK[name]]
