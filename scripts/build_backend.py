"""maturin as a build backend, told where LibTorch is. So `pip install` works on a bare clone."""

import os
from typing import Any

import find_libtorch
import maturin
from maturin import build_sdist, get_requires_for_build_sdist, prepare_metadata_for_build_wheel

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    """The extension is compiled against PyTorch's headers, which are a large download unless they are here."""
    is_here = "LIBTORCH" in os.environ or find_libtorch.version_of(find_libtorch.LINK) == find_libtorch.VERSION
    torch = [] if is_here else [f"torch=={find_libtorch.VERSION}"]
    return [*maturin.get_requires_for_build_wheel(config_settings), *torch]


get_requires_for_build_editable = get_requires_for_build_wheel


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    os.environ["LIBTORCH"] = str(find_libtorch.find())
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    os.environ["LIBTORCH"] = str(find_libtorch.find())
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)
