"""Say how to install what a heavy job needs."""

from importlib.util import find_spec

_MODULES = {
    "train": ("torch", "onnx"),
    "transformers": ("torch", "transformers", "spacy_transformers", "accelerate"),
    "cluster": (
        "torch",
        "transformers",
        "sklearn",
        "pypdfium2",
        "trafilatura",
        "protego",
        "httpx",
        "openpyxl",
    ),
    "ray": ("ray",),
    "scores": ("sacrebleu",),
    "browser": ("playwright",),
    "historic": ("torch", "flair", "onnx"),
}


class MissingExtraError(ImportError):
    """A job needs packages that the base install leaves out."""


def require(extra: str, job: str) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        command = f'pip install "guji-pipelines[{extra}]"'
        raise MissingExtraError(f"{job} needs {', '.join(missing)}. Install with: {command}")
