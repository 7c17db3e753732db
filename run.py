"""Runs SUSHI from a checkout with nothing but Python, installing what it needs into .venv on first use.

python run.py [ARGUMENTS]        the sushi command; with no arguments, the dashboard
python run.py test [ARGUMENTS]   the tests; the arguments go to pytest
"""

import ast
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
UV = "uv==0.14.0"
# pip's settings that uv can follow: the variable that it reads, and what stands between several values.
UV_SETTINGS = {
    "index-url": ("UV_INDEX_URL", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
}
WITHOUT_BEARING = {
    "cache-dir",
    "timeout",
    "default-timeout",
    "retries",
    "disable-pip-version-check",
    "no-cache-dir",
}


def settings_for_uv(listing: str) -> "dict[str, str] | None":
    """What `pip config list` printed, as uv's variables. None if uv would go against any of it."""
    settings = {}
    for section in ("global.", "install.", ":env:."):  # each overrides those before it
        for line in listing.splitlines():
            if line.startswith(section):
                name, _, value = line[len(section) :].partition("=")
                settings[name] = ast.literal_eval(value)
    if settings.keys() - UV_SETTINGS.keys() - WITHOUT_BEARING:
        return None
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match"}  # as pip chooses among several indexes
    for name, (variable, between) in UV_SETTINGS.items():
        if name in settings:
            variables[variable] = between.join(settings[name].split())
    return variables


def find_pip() -> "list[str | Path]":
    """Putting pip into .venv takes as long as uv takes for everything, so Python's own serves if it can."""
    own = [sys.executable, "-m", "pip", "--python", PYTHON]
    if subprocess.run([*own, "--version"], capture_output=True).returncode == 0:
        return own
    subprocess.check_call([PYTHON, "-m", "ensurepip", "--default-pip"], stdout=subprocess.DEVNULL)
    return [PYTHON, "-m", "pip"]


def installed_by_uv(requirement: str, pip: "list[str | Path]") -> bool:
    """uv takes seconds where pip takes a minute, but it does not read pip's settings by itself."""
    variables = settings_for_uv(subprocess.check_output([*pip, "config", "list"], text=True))
    if variables is None or subprocess.call([*pip, "install", "--quiet", UV]):
        return False
    uv = [PROGRAMS / "uv", "pip", "install", "--quiet", "--no-config", "--python", PYTHON, "pip"]
    return not subprocess.call([*uv, "--editable", requirement], cwd=ROOT, env={**os.environ, **variables})


def install(requirement: str) -> bool:
    """Install the project. False if that was done before, for this requirement and this pyproject.toml."""
    digest = hashlib.sha256(requirement.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    done = ENVIRONMENT / f"installed-{digest[:16]}"
    if done.exists():
        return False
    print("Installing SUSHI and its libraries into .venv (only the first time)…", file=sys.stderr)
    if not (ENVIRONMENT / "pyvenv.cfg").exists():
        venv.create(ENVIRONMENT, symlinks=os.name != "nt")
    pip = find_pip()
    by_pip = [*pip, "install", "--quiet", "--no-compile", "--editable", requirement]
    if not installed_by_uv(requirement, pip) and subprocess.call(by_pip, cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    done.touch()
    return True


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is what an older Python would meet first)
        sys.exit("SUSHI needs Python 3.11 or later.")
    # Installing compiles no bytecode, as most of it is never used. So Python must keep what it compiles.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if arguments[:1] == ["test"]:
        install(".[test]")
        os.chdir(ROOT)
        command = [
            str(PROGRAMS / "pytest"),
            "--numprocesses=auto",
            "--maxprocesses=4",
            "--dist=loadfile",
            "--no-loadscope-reorder",
            *arguments[1:],
        ]
    else:
        if install(".") and (not arguments or arguments[0].startswith(("serve", "--host", "--port"))):
            # While the server imports its libraries, another core compiles the merging of summaries.
            rehearsal = [PYTHON, "-m", "sushi.rehearsal"]
            subprocess.Popen(rehearsal, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        command = [str(PROGRAMS / "sushi"), *arguments]
    if os.name == "nt":  # where exec would return to the prompt at once
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
