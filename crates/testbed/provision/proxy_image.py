"""Packs conda-forge's oauth2-proxy as the image that the chart names."""

import tarfile
from pathlib import Path

from . import images, oci, packages
from .cache import cached

NAME = f"quay.io/oauth2-proxy/oauth2-proxy:v{packages.OAUTH2_PROXY}"


def image(program: str) -> Path:
    def fill(folder: Path) -> None:
        with tarfile.open(folder / "layer.tar", "w", dereference=True) as layer:
            layer.add(packages.programs(program) / "bin" / program, program)
        config = {"User": "65532", "Entrypoint": [f"/{program}"]}
        oci.write_archive(folder / "image.tar", [NAME], config, [images.base_layer(), folder / "layer.tar"])

    return cached(f"images/{program}", NAME + images.BASE_RECIPE, fill) / "image.tar"
