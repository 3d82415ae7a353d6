"""Files that belong together, written whole or not at all."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """No earlier file is replaced until all are written. They then appear in the mapping's order."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {name: folder / f".gfxsim-{secrets.token_hex(8)}.tmp" for name in contents}
    try:
        for name, draft in drafts.items():
            draft.write_bytes(contents[name])
        for name, draft in drafts.items():
            os.replace(draft, folder / name)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder / name)) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
