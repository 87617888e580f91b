"""SCons runs commands in an environment of its own. This gives them cuport's shell and search paths."""

import os

import SCons.Platform.posix
import SCons.Script.Main

LISTS: list[str] = ["CPATH", "LIBRARY_PATH", "LD_RUN_PATH", "LD_LIBRARY_PATH", "PATH"]
plain_spawn = SCons.Platform.posix.subprocess_spawn


def spawn(shell: str, escape: object, command: str, arguments: list[str], own: dict[str, str]) -> int:
    both = {name: os.pathsep.join(filter(None, [os.environ.get(name), own.get(name)])) for name in LISTS}
    return plain_spawn("cuport-shell", escape, command, arguments, {**os.environ, **own, **both})


SCons.Platform.posix.subprocess_spawn = spawn
# With `--site-dir`, SCons no longer loads the project's own `site_scons`.
SCons.Script.Main._load_all_site_scons_dirs(os.getcwd())
