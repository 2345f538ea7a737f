"""Find the public corpora in an assets folder, and check that they are the pinned ones."""

import hashlib
import tarfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

#: The manifest that pins the corpora of the embedded model.
MANIFEST = Path(__file__).with_name("sources.toml")


@dataclass(frozen=True)
class Sources:
    """An assets folder, read against a manifest of SHA-256 sums."""

    folder: Path
    manifest: Path = MANIFEST

    def _pins(self, kind: str) -> dict:
        return tomllib.loads(self.manifest.read_text("utf-8"))[kind]

    def _missing(self, name: str) -> FileNotFoundError:
        return FileNotFoundError(
            f"{self.folder / name} is missing. Run `spacy project assets`, "
            "or set GUJI_ASSETS to a folder that has the corpora."
        )

    def _check(self, path: Path, found: str, pinned: str) -> None:
        if found != pinned:
            raise ValueError(f"{path} is not the pinned version: SHA-256 {found}, not {pinned}")

    def file(self, name: str) -> bytes:
        path = self.folder / name
        if not path.is_file():
            raise self._missing(name)
        content = path.read_bytes()
        self._check(path, hashlib.sha256(content).hexdigest(), self._pins("files")[name])
        return content

    def find_archive(self, name: str) -> Path:
        if path := min(self.folder.glob(f"{name}.tar.*"), default=None):
            return path
        raise self._missing(f"{name}.tar.gz")

    def archive(self, name: str) -> list[tuple[str, bytes]]:
        """Return the sorted (path, content) pairs of the pinned books in `NAME.tar.*`.

        GitHub does not promise stable bytes for a commit's archive, so the sum is over these
        pairs. It holds for any archive that has the same books.
        """
        pin = self._pins("archives")[name]
        # One download may hold several pinned folders.
        own = "within" not in pin or any(self.folder.glob(f"{name}.tar.*"))
        path = self.find_archive(name if own else pin["within"])
        try:
            files = sorted(_books(path, pin["folder"], set(pin["books"].split())))
        except (tarfile.TarError, EOFError) as error:
            raise ValueError(f"{path} is damaged: {error}") from None
        self._check(path, digest(files), pin["sha256"])
        return files


def digest(files: list[tuple[str, bytes]]) -> str:
    total = hashlib.sha256()
    for path, content in files:
        total.update(path.encode() + hashlib.sha256(content).digest())
    return total.hexdigest()


def _books(path: Path, folder: str, books: set[str]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path, encoding="utf-8") as archive:
        for member in archive:
            name = f"/{member.name}".partition(f"/{folder}/")[2]
            wanted = name.split("/")[0] in books and name.endswith(".txt")
            if wanted and (file := archive.extractfile(member)):
                yield name, file.read()
