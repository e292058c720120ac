"""The canary's Python side. Two variables make it misbehave as published packages do.

CANARY_SWALLOW_LOAD_ERROR=1  print the loader's error and carry on
CANARY_SKIP_TORCH_IMPORT=1   load the library without importing torch first
"""

import os

if os.environ.get("CANARY_SKIP_TORCH_IMPORT") != "1":
    import torch  # noqa: F401  (it loads the libraries that _canary needs)

try:
    from _canary import device_index, wrap_dim  # noqa: F401
except ImportError as error:
    if os.environ.get("CANARY_SWALLOW_LOAD_ERROR") != "1":
        raise
    print(error)
