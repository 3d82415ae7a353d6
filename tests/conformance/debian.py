"""Unpacks Debian's packages into a folder, and starts programs from it. Neither needs root."""

import fcntl
import subprocess
from dataclasses import dataclass
from pathlib import Path

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
LIBRARIES = "usr/lib/x86_64-linux-gnu"
# apt is told that these are there. gfxsim stands in for the runtimes, and no suite is started through Python.
PROVIDED = ("libamdhip64-6", "libamdhip64-7", "librocm-smi64-1", "librocm-smi64-7", "python3")
# These come from whichever of experimental and sid has the newer, and all else from sid.
FROM_EXPERIMENTAL = ("librocblas5*", "libhipblaslt1*", "libroctx64*")


class SetupError(Exception):
    """Something that the user must put right before any suite can run."""


def output_of(*words: str | Path) -> str:
    try:
        done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise SetupError(f"{words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise SetupError(f"{words[0]} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout


def machines_mirror() -> str:
    mirrors = output_of(
        "apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"
    )
    if not mirrors:
        raise SetupError("apt knows no mirror of Debian; run `apt-get update`, or name one with --mirror")
    return mirrors.split()[0]


@dataclass(frozen=True)
class Installation:
    folder: Path

    @property
    def root(self) -> Path:
        return self.folder / "root"

    @property
    def libraries(self) -> Path:
        return self.root / LIBRARIES

    def version(self, package: str) -> str | None:
        """None means that the package is missing."""
        record = self.folder / "versions" / package
        return record.read_text() if record.exists() else None

    def command(self, program: Path, *arguments: str) -> list[str]:
        """The programs need a newer C library than the machine may have, so their own loader starts them."""
        folders = [self.libraries, *(self.libraries / name for name in ("blas", "lapack", "llama"))]
        loader = self.libraries / "ld-linux-x86-64.so.2"
        return [str(loader), "--library-path", ":".join(map(str, folders)), str(program), *arguments]

    def install(self, packages: list[str], mirror: str | None) -> None:
        """Unpacks `packages` and what they depend on. No script of a package is run."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            state = self.folder / "apt"
            apt = prepare_apt(state, mirror or machines_mirror())
            output_of(*apt, "update", "--error-on=any")
            output_of(*apt, "autoclean")
            output_of(*apt, "install", "--download-only", *packages)
            archives = sorted((state / "archives").glob("*.deb"))
            for archive in archives:
                output_of("dpkg-deb", "--extract", archive, self.root)
            # Only now does a package count as installed, so an interrupted installation is taken up again.
            (self.folder / "versions").mkdir(exist_ok=True)
            for archive in archives:
                package, version, _ = archive.name.split("_")
                (self.folder / "versions" / package).write_text(version.replace("%3a", ":"))
                archive.unlink()


def prepare_apt(state: Path, mirror: str) -> list[str]:
    """Returns an apt-get with the machine's network settings, and all else of its own in `state`."""
    for name in ("lists/partial", "archives/partial", "empty"):
        (state / name).mkdir(parents=True, exist_ok=True)
    sources = (f"deb [signed-by={KEYRING}] {mirror} {release} main\n" for release in ("sid", "experimental"))
    (state / "sources.list").write_text("".join(sources))
    entry = "Status: install ok installed\nArchitecture: amd64\nMulti-Arch: allowed\nVersion: 99:0\n\n"
    (state / "status").write_text("".join(f"Package: {name}\n{entry}" for name in PROVIDED))
    pin = f"Package: {' '.join(FROM_EXPERIMENTAL)}\nPin: release a=experimental\nPin-Priority: 500\n"
    (state / "preferences").write_text(pin)
    # The machine's hooks would act on the machine's own files.
    (state / "apt.conf").write_text("#clear APT::Update;\n#clear DPkg;\n")
    settings = {
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "empty",
        "Dir::Etc::Preferences": state / "preferences",
        "Dir::Etc::PreferencesParts": state / "empty",
        "APT::Install-Recommends": "false",
        "APT::Get::AllowUnauthenticated": "false",
        "Acquire::AllowInsecureRepositories": "false",
        "Acquire::Retries": 3,
    }
    options = (f"--option={name}={value}" for name, value in settings.items())
    return ["apt-get", "--yes", f"--config-file={state / 'apt.conf'}", *options]
