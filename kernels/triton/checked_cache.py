"""Triton's cache, made to distrust a damaged entry and to clear up after a write that fails."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

from triton.runtime.cache import FileCacheManager


def digest_of(group: dict[str, str]) -> bytes:
    return b"".join(hashlib.sha256(Path(group[name]).read_bytes()).digest() for name in sorted(group))


class CheckedCache(FileCacheManager):  # type: ignore[misc, unused-ignore]
    def put(self, data: Any, filename: str, binary: bool = True) -> str:
        try:
            return str(super().put(data, filename, binary))
        finally:
            for unfinished in Path(self.cache_dir).glob(f"tmp.pid_{os.getpid()}_*"):
                shutil.rmtree(unfinished, ignore_errors=True)

    def put_group(self, filename: str, group: dict[str, str]) -> str:
        self.put(digest_of(group), f"{filename}.sha256")
        return str(super().put_group(filename, group))

    def get_group(self, filename: str) -> dict[str, str] | None:
        try:
            group: dict[str, str] | None = super().get_group(filename)
            stored = Path(self.cache_dir, f"{filename}.sha256").read_bytes()
            return group if group and digest_of(group) == stored else None
        except (OSError, ValueError, AttributeError):
            return None
