"""Builds the test node's images from Debian and PyPI packages, with no container registry.

A Spark image is no more forgiving than the official one, which apache/spark-docker builds. Its user has a name and no
home folder, and is the only one who may write under /opt/spark.
"""

import shutil
import tarfile
import tempfile
from pathlib import Path

from . import oci, packages
from .cache import cached, run

SOURCES = Path(__file__).parent.parent / "image"
BASE_PACKAGES = "openjdk-17-jre-headless,python3,tini,procps,libnss-wrapper"
SPARK_ID = 185
ADD_USER = (
    f'echo spark:x:{SPARK_ID}:{SPARK_ID}::/nonexistent:/bin/sh >>"$1/etc/passwd" '
    f'&& echo spark:x:{SPARK_ID}: >>"$1/etc/group"'
)
BASE_RECIPE = BASE_PACKAGES + ADD_USER
SEARCH_PATH = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"
# These JVMs end before the optimising compiler has paid for itself, and Spark's classes need no verifying.
QUICK_JVM = "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def image(name: str) -> Path:
    return (pause_image() if name == "pause" else spark_image(name)) / "image.tar"


def base_layer() -> Path:
    def fill(folder: Path) -> None:
        packages.require_system_programs({"mmdebstrap": "mmdebstrap"})
        if not KEYRING.exists():
            packages.apt_install(["debian-archive-keyring"])
        add_user = f"--customize-hook={ADD_USER}"
        include = f"--include={BASE_PACKAGES}"
        run("mmdebstrap", "--quiet", "--variant=essential", include, add_user, "bookworm", folder / "layer.tar")

    return cached("images/base", BASE_RECIPE, fill) / "layer.tar"


def pause_image() -> Path:
    def fill(folder: Path) -> None:
        config = {"Entrypoint": ["tini", "--", "sleep", "infinity"], "Env": [SEARCH_PATH]}
        oci.write_archive(folder / "image.tar", ["localhost/pause:1"], config, [base_layer()])

    return cached("images/pause", BASE_RECIPE, fill)


def spark_image(version: str) -> Path:
    """Answers to the official image's names, so that published manifests run unchanged."""

    def fill(folder: Path) -> None:
        config = {
            "User": "spark",
            "WorkingDir": "/opt/spark/work-dir",
            "Entrypoint": ["/opt/entrypoint.sh"],
            "Env": ["SPARK_HOME=/opt/spark", SEARCH_PATH, QUICK_JVM],
        }
        tags = [version, f"{version}-scala", f"{version}-python3"]
        names = [f"docker.io/{owner}/spark:{tag}" for owner in ("apache", "library") for tag in tags]
        with tempfile.TemporaryDirectory() as scratch:
            layers = [base_layer(), spark_layer(packages.spark(version), Path(scratch))]
            oci.write_archive(folder / "image.tar", names, config, layers)

    recipe = "".join(source.read_text() for source in [Path(__file__), *sorted(SOURCES.iterdir())])
    return cached(f"images/spark-{version}", recipe, fill)


def spark_layer(spark: Path, scratch: Path) -> Path:
    home = scratch / "opt/spark"
    for folder in ("examples/jars", "sbin", "work-dir"):
        (home / folder).mkdir(parents=True)
    for script in [*SOURCES.glob("start-*.sh"), *SOURCES.glob("stop-*.sh")]:
        shutil.copy(script, home / "sbin")
    # Without this file, Spark's scripts look for a source tree.
    (home / "RELEASE").touch()
    shutil.copy(SOURCES / "entrypoint.sh", scratch / "opt")

    java = packages.programs("java") / "bin"
    classes = scratch / "classes"
    run(java / "javac", "-nowarn", "-proc:none", "-cp", spark / "jars/*", "-d", classes, SOURCES / "SparkPi.java")
    run(java / "jar", "cf", home / "examples/jars/spark-examples.jar", "-C", classes, ".")

    layer = scratch / "layer.tar"
    with tarfile.open(layer, "w") as archive:
        archive.add(scratch / "opt", "opt", filter=as_installed)
        for folder in ("bin", "sbin", "jars", "python", "examples", "data"):
            archive.add(spark / folder, f"opt/spark/{folder}", filter=as_installed)
    return layer


def as_installed(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    if member.name == "opt/spark/work-dir":
        member.mode |= 0o020
    member.uid = member.gid = SPARK_ID if member.name.startswith("opt/spark") else 0
    member.uname = member.gname = ""
    return member
