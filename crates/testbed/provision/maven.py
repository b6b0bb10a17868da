"""Jars from Maven Central."""

from pathlib import Path

from .cache import cached, run
from .packages import require_system_programs

# Each Spark needs the S3 connector of its own Hadoop, and the SDK that the connector was built with.
S3_CONNECTORS = {
    "3.5.10": ["org.apache.hadoop:hadoop-aws:3.3.4", "com.amazonaws:aws-java-sdk-bundle:1.12.262"],
    "4.2.0": [
        "org.apache.hadoop:hadoop-aws:3.5.0",
        "software.amazon.awssdk:bundle:2.35.4",
        "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1",
    ],
}


def s3_connector(spark_version: str) -> Path:
    """A folder of jars."""

    def fill(folder: Path) -> None:
        require_system_programs({"mvn": "maven"})
        for artifact in S3_CONNECTORS[spark_version]:
            options = [f"-Dartifact={artifact}", f"-DoutputDirectory={folder}"]
            run("mvn", "--batch-mode", "--quiet", "dependency:copy", *options)

    return cached(f"s3-connectors/{spark_version}", repr(S3_CONNECTORS[spark_version]), fill)
