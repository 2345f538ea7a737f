"""`python -m guji_pipelines` is the `guji` command."""

from .cli import main

if __name__ == "__main__":
    main()
