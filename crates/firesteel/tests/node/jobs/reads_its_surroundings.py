import os
import time
from pathlib import Path

from pyspark import SparkContext


def memory_limit():
    """The tightest limit of the container's cgroup and those above it, where the kernel tells that."""
    own = Path("/sys/fs/cgroup/memory.max")
    if own.exists():
        return int(own.read_text()) >> 20
    facts = dict(line.split() for line in Path("/sys/fs/cgroup/memory/memory.stat").read_text().splitlines())
    return int(facts["hierarchical_memory_limit"]) >> 20


def room():
    """The pod requests less than this takes."""
    patience = time.monotonic() + 120
    while memory_limit() < 2048 and time.monotonic() < patience:
        time.sleep(0.2)
    hoard = b"x" * (1 << 30)
    return f"a limit of {memory_limit()} MiB, room for {len(hoard) >> 20} MiB"


def look():
    found = [Path("/data/word").read_text(), Path("/scratch/from-init").read_text().strip()]
    return " ".join(found + [os.environ[name] for name in ("COLOUR", "SPARK_CONF_DIR", "SPARK_LOCAL_DIRS")])


spark = SparkContext()
print("the executor saw", spark.parallelize([0], 1).map(lambda _: f"{room()}, {look()}").first())
spark.stop()
