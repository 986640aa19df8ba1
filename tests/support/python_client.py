"""Installs the Python client, as pip does for a user."""
import pathlib
import shutil
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent.parent


def install_client(folder):
    """Returns the folder to import it from."""
    # pip builds in the folder that it is given.
    for name in ("python", "proto"):
        shutil.copytree(ROOT / name, folder / name)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps",
         "--no-build-isolation", "--target", folder / "site", folder / "python"],
        check=True)
    return folder / "site"
