"""Uploads, which leave Gradio's folder as soon as they arrive, for a file that has no name."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tfforensics.case.examine import limited
from tfforensics.case.storage import Scratch
from tfforensics.errors import UsageError
from tfforensics.photos import Held

type Upload = dict[str, Any]
"""A file as the browser describes it. Gradio's own path for it has lost some of the name."""

_EXPIRED = "An upload did not arrive whole. Add the photos again."


class Uploads:
    """The files in each of one user's upload boxes. A file's space is freed with its last user."""

    def __init__(self) -> None:
        self._boxes: dict[str, dict[tuple[str, str], Held]] = {}
        self._lock = threading.Lock()

    def receive(self, box: str, uploads: Sequence[Upload] | None) -> list[Held]:
        """Hold what a box now shows, and forget what it no longer does."""
        keys = [(e["path"], str(e.get("orig_name") or Path(e["path"]).name)) for e in uploads or ()]
        with self._lock:
            held, scratch = dict(self._boxes.get(box, {})), Scratch()
            new = [each for each in keys if each not in held]
            try:
                for path, name in new:
                    scratch.write(path, Path(path).read_bytes())
                    held[path, name] = Held(Path(path), name, partial(_content, scratch, path))
            except OSError as error:
                raise UsageError(_EXPIRED) from error
            finally:
                for path, _ in new:
                    with suppress(OSError):
                        Path(path).unlink()
            self._boxes[box] = {each: held[each] for each in keys}
        return [held[each] for each in keys]

    def needed(self, box: str, uploads: Sequence[Upload] | None) -> Sequence[Held]:
        if not (files := self.receive(box, uploads)):
            raise UsageError("Add some photos first.")
        return limited(files)


def _content(scratch: Scratch, name: str) -> bytes:
    return scratch.read(name) or b""
