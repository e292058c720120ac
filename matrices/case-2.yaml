# pytorch/functorch#979: a newer functorch in the user site hid the environment's own, and lacked a symbol.
# Cells are shut off from the user site, so `matrix doctor` is the tool for the environment where this happens.
name: case-2
python: 3.10

torch:
  # The index keeps only recent nightlies; these are unavailable unless a mirror or the cache has them.
  - {nightly: [2022-07-21, 2022-07-22], variants: [cpu], requires: ["numpy<2"]}
  - {conda: "pytorch=1.12.0=cpu*", id: 1.12.0-conda, requires: ["numpy<2"]}

extensions:
  - {recipe: functorch, commits: [b567f78, e8a68f4], build-with: "*.dev*"}
  # The canary stands in, with a second copy of itself ahead of it on Python's path.
  - recipe: canary
    id: canary-shadowed
    build-with: 1.12.0-conda
    prelude: |
      import importlib.util, shutil, sys, tempfile
      user_site = tempfile.mkdtemp()
      for module in ("canary", "_canary"):
          shutil.copy(importlib.util.find_spec(module).origin, user_site)
      sys.path.insert(0, user_site)

exclude:
  - {extension: "functorch@*", torch: 1.12.0-conda}
  - {extension: canary-shadowed, torch: "*.dev*"}

expect:
  - {extension: canary-shadowed, cause: shadowed-install, reason: another copy comes first on the path}
