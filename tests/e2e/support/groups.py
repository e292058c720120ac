"""The groups of slow tests. Each is named for what it needs, and may use DISK_LIMIT_GB of disk."""

from dataclasses import dataclass

DISK_LIMIT_GB = 20


@dataclass(frozen=True)
class Group:
    needs: str
    # Its torches would not fit on the disk together, so tests run one at a time, each with empty caches.
    cache_per_test: bool = False
    # It runs what `./dev build NAME` leaves in build-NAME.
    own_build: bool = False


# In the order in which they run.
GROUPS = {
    "tsan": Group("a build with ThreadSanitizer", own_build=True),
    "asan": Group("a build with AddressSanitizer and UBSan", own_build=True),
    "stand-in": Group("only the stand-in torch, and time"),
    "published-wheels": Group("the default index; no torch is installed"),
    "other-tools": Group("Poetry, PDM, Pipenv, pixi, conda and conda-lock, which it installs; umoci, skopeo"),
    "torch-1.12": Group("torch 1.11.0 to 1.12.1"),
    "conda-torch": Group("micromamba, and torch 1.12.0 from conda-forge and the default index"),
    "torch-1.13": Group("torch 1.13.1 and the releases before it"),
    "torch-2.3": Group("torch 2.2.2 to 2.4.1", cache_per_test=True),
    "torch-2.7": Group("torch 2.6.0 and 2.7.1", cache_per_test=True),
    "torch-2.8": Group("torch 2.7.1 and 2.8.0", cache_per_test=True),
    "torch-2.9": Group("torch 2.8.0 and 2.9.1", cache_per_test=True),
    "torch-2.10": Group("torch 2.10.0", cache_per_test=True),
    "torch-2.13": Group("torch 2.12.1 and 2.13.0", cache_per_test=True),
    "newest-torch": Group("the newest releases of torch", cache_per_test=True),
    "stable-abi": Group("torch 2.10.0 and one other release at a time", cache_per_test=True),
    "find-commands": Group("the torch that each answer of `find` names", cache_per_test=True),
    "fix-commands": Group("the torch that each fix names", cache_per_test=True),
    "packaging": Group("micromamba, and root for debootstrap"),
    "slurm": Group("Slurm, and torch 1.12.0"),
}
