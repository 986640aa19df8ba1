"""The program under test, and what its help says."""
import os
import pathlib
import re
import subprocess

PROGRAM = pathlib.Path(os.environ["CLHARVEST_PROGRAM"])


def flags_by_command(command=()):
    """The flags of each command, under its words. The common ones are under ""."""
    text = subprocess.check_output([PROGRAM, *command, "--help"], text=True)
    flags, _, commands = text.partition("Subcommands:")
    names = ",".join(re.findall(r"(?m)^  (-\S+)", flags))
    found = {" ".join(command): set(names.split(","))}
    for name in re.findall(r"(?m)^  (\w+)", commands):
        found |= flags_by_command((*command, name))
    return found
