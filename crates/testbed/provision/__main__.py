"""Fetches or builds one thing that the testbed needs, once, and prints its path."""

import argparse
import subprocess
import sys

from . import images, maven, packages, proxy_image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    things = parser.add_subparsers(dest="thing", required=True)
    things.add_parser("programs").add_argument("name", choices=packages.PROGRAMS)
    things.add_parser("tool").add_argument("name", choices=packages.DEBIAN_TOOLS)
    things.add_parser("library").add_argument("name", choices=["libfaketime"])
    things.add_parser("python").add_argument("name", choices=packages.PYTHON_ENVIRONMENTS)
    things.add_parser("browser").add_argument("name", choices=["chromium"])
    things.add_parser("spark").add_argument("name", metavar="VERSION")
    things.add_parser("s3-connector").add_argument("name", choices=maven.S3_CONNECTORS)
    things.add_parser("image").add_argument("name", metavar="VERSION|pause")
    things.add_parser("proxy-image").add_argument("name", choices=["oauth2-proxy"])
    arguments = parser.parse_args()
    provide = {
        "programs": packages.programs,
        "tool": packages.tool,
        "library": packages.library,
        "python": packages.python_environment,
        "browser": packages.browser,
        "spark": packages.spark,
        "s3-connector": maven.s3_connector,
        "image": images.image,
        "proxy-image": proxy_image.image,
    }[arguments.thing]
    try:
        print(provide(arguments.name))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Could not set up {arguments.thing} {arguments.name}: {error} Run the command again to resume.")
    except KeyboardInterrupt:
        sys.exit(130)


main()
