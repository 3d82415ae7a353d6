"""`python -m gfxsim` puts this folder on PYTHONPATH, so that each Python that starts gets the GPU."""

import importlib
import importlib.util
import sys
from pathlib import Path

FOLDER = Path(__file__).parent

sys.path[:] = [each for each in sys.path if Path(each) != FOLDER]
if "gfxsim" not in sys.modules:
    spec = importlib.util.spec_from_file_location("gfxsim", FOLDER.parent / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["gfxsim"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["gfxsim"])
whole_process = importlib.import_module("gfxsim.whole_process")
if whole_process.settings():
    whole_process.prepare()

# This module has hidden any other of its name.
own = sys.modules.pop("sitecustomize")
if importlib.util.find_spec("sitecustomize"):
    importlib.import_module("sitecustomize")
else:
    sys.modules["sitecustomize"] = own
