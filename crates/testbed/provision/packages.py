"""Programs from conda-forge, PyPI and the system's package manager."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .cache import ROOT, cached, run

KUBERNETES = "1.34.3"
OAUTH2_PROXY = "7.15.1"
PROGRAMS = {
    "control-plane": [f"kubernetes-server={KUBERNETES}", f"kubernetes-client={KUBERNETES}", "etcd", "openssl>=3"],
    "node": [f"kubernetes-node={KUBERNETES}", "coredns", "cni-plugins", "runc"],
    "helm": ["kubernetes-helm=4.2"],
    "actionlint": ["actionlint=1.7"],
    "biome": ["biome=2"],
    "java": ["openjdk=17"],
    "lua": ["lua=5.4"],
    "oauth2-proxy": [f"oauth2-proxy={OAUTH2_PROXY}"],
    "s3": ["seaweedfs=4.18"],
    "shellcheck": ["shellcheck=0.11"],
    "time": ["time"],
}
PYTHON_ENVIRONMENTS = {
    "installer": ["py-rattler==0.30.0"],
    "lint": ["mypy==2.5.0", "ruff==0.17.8", "py-rattler==0.30.0"],
    "duckdb": ["duckdb==1.4.*"],
    "openid": ["oidc-provider-mock==0.3.4", "authlib==1.6.*"],
    "airflow": ["apache-airflow-providers-apache-spark==6.3.4", "apache-airflow-providers-cncf-kubernetes"],
    "connect": ["grpcio", "grpcio-status", "googleapis-common-protos", "pandas<3", "pyarrow", "py4j", "zstandard"],
}
# conda-forge has none of the programs below. Each is mapped to its Debian package.
DEBIAN_TOOLS = {"promtool": "prometheus"}
NODE_SYSTEM_PROGRAMS = {
    "containerd": "containerd",
    "iptables": "iptables",
    "ip": "iproute2",
    "conntrack": "conntrack",
    "nsenter": "util-linux",
}


def python_environment(name: str) -> Path:
    def fill(folder: Path) -> None:
        if subprocess.run(
            [sys.executable, "-m", "ensurepip", "--version"], capture_output=True, check=False
        ).returncode:
            apt_install(["python3-venv"])
        run(sys.executable, "-m", "venv", folder)
        pip_install(folder, *PYTHON_ENVIRONMENTS[name])

    return cached(f"python/{name}", repr((sys.version, PYTHON_ENVIRONMENTS[name])), fill)


def programs(name: str) -> Path:
    if name == "node":
        require_system_programs(NODE_SYSTEM_PROGRAMS)

    def fill(folder: Path) -> None:
        python = python_environment("installer") / "bin/python"
        run(python, Path(__file__).with_name("conda.py"), folder, ROOT / "conda", *PROGRAMS[name])

    return cached(f"programs/{name}", repr(PROGRAMS[name]), fill)


def debian_package(name: str) -> Path:
    """Unpacked, not installed, so that no service is started."""

    def fill(folder: Path) -> None:
        if not shutil.which("apt-get"):
            sys.exit(f"Put the programs of Debian's package {name} on the PATH, then run the command again.")
        download = ["apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", name]
        if subprocess.run(download, cwd=folder, check=False, stdout=sys.stderr).returncode:
            update_apt()
            subprocess.run(download, cwd=folder, check=True, stdout=sys.stderr)
        for package in folder.glob("*.deb"):
            run("dpkg-deb", "--extract", package, folder)

    return cached(f"debian/{name}", name, fill)


def tool(name: str) -> Path:
    """The path of one program, which is the machine's own if it has one."""
    return Path(shutil.which(name) or debian_package(DEBIAN_TOOLS[name]) / "usr/bin" / name)


def library(name: str) -> Path:
    """The path of the shared library in the Debian package of the same name."""
    return next(debian_package(name).glob(f"usr/lib/**/{name}.so.1"))


def browser(name: str) -> Path:
    """The WebDriver of a browser. Debian's brings its browser along."""
    require_system_programs({"chromedriver": f"{name}-driver"})
    return Path(shutil.which("chromedriver") or "chromedriver")


def spark(version: str) -> Path:
    """A SPARK_HOME: PyPI's pyspark holds all of Spark but the Scala examples."""

    def fill(folder: Path) -> None:
        options = ["--no-deps", "--no-compile", "--no-cache-dir", "--use-pep517", "--target", str(folder)]
        pip_install(python_environment("installer"), *options, f"pyspark=={version}")
        for script in (folder / "pyspark").glob("*bin/*"):
            script.chmod(0o755)

    return cached(f"spark/{version}", version, fill) / "pyspark"


def pip_install(environment: Path, *arguments: str) -> None:
    run(environment / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)


def require_system_programs(packages_by_program: dict[str, str]) -> None:
    search = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
    missing = [package for program, package in packages_by_program.items() if not shutil.which(program, path=search)]
    if missing:
        apt_install(missing)


def update_apt() -> None:
    # One unreachable third-party source fails the update but not what follows.
    subprocess.run(["apt-get", "update", "-qq"], check=False, stdout=sys.stderr)


def apt_install(packages: list[str]) -> None:
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(f"Install these system packages, then run the command again: {' '.join(packages)}")
    print(f"Installing system packages: {' '.join(packages)}", file=sys.stderr, flush=True)
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    update_apt()
    install = ["apt-get", "install", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600", *packages]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
