"""Build gensim 4.4.0 from its source release, and install it. This needs a C++ compiler.

gensim has no wheel for Python 3.14, and the C files in that release are too old for it. Without
them, its build has Cython write new ones. The release lacks the source of its Levenshtein index,
so that one part is left out; Guji does not use it.
"""

import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"
LEVENSHTEIN = {"setup.py": "fastss", "gensim/similarities/__init__.py": "levenshtein"}


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def main() -> None:
    with TemporaryDirectory() as scratch:
        pip("download", "--no-deps", "--no-binary=gensim", "--dest", scratch, f"gensim=={VERSION}")
        with tarfile.open(Path(scratch, f"gensim-{VERSION}.tar.gz")) as archive:
            archive.extractall(scratch, filter="data")
        source = Path(scratch, f"gensim-{VERSION}")
        for generated in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
            generated.unlink()
        for name, word in LEVENSHTEIN.items():
            lines = (source / name).read_bytes().splitlines(keepends=True)
            (source / name).write_bytes(b"".join(x for x in lines if word.encode() not in x))
        pip("install", source)


if __name__ == "__main__":
    main()
