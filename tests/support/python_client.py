"""Installs the Python client, as pip does for a user."""
import pathlib
import shutil
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent.parent


def install_client(folder):
    """Builds a wheel, installs it, and returns the folder to import it from."""
    # pip builds in the folder that it is given.
    for name in ("python", "proto"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True)
    pip("wheel", "--wheel-dir", folder, folder / "python")
    pip("install", "--target", folder / "site", *folder.glob("*.whl"))
    return folder / "site"


def pip(command, *arguments):
    subprocess.run(
        [sys.executable, "-m", "pip", command, "--quiet", "--no-index", "--no-deps",
         "--no-build-isolation", *arguments], check=True)
