"""Two nights of a small project, told once for record.py and for the tests."""

import contextlib
import hashlib
import json
import re
import sqlite3

from support.causes import calls, library
from support.gpus import kernels
from support.layouts import READS_NUMEL, LaidOut, extension
from support.product import PYTHON, make_venv
from support.standin import GCC7, Extension, Torch, compile_library, recipe
from support.wheels import pure, write_files

PASSWORD = "not-a-real-password"
# Old locks have these in their keys, spelled as they are here.
REQUIRES = (
    "torch>=1.12",
    "Plain_Helper >= 1.0",
    'here (<3) ; sys_platform == "linux"',
    "elsewhere; sys_platform=='darwin' or python_version<'3'",
    "fancy[more]",
    'unasked; extra == "all"',
)
# A user's own builds of torch. They have the same symbols, and the second has moved a member of TensorImpl.
OWN_TORCHES = (LaidOut("7.1.0"), LaidOut("7.3.0", members="long numel_; long offset_;"))


def helpers(version):
    fancy = pure("fancy", version, requires=['bonus; extra == "more"'])
    return [fancy, *(pure(name, version) for name in ("plain_helper", "here", "bonus", "base", "tool"))]


class Project:
    """What is published, and the matrices that test it."""

    def __init__(self, index, git_server):
        self.index = index
        self.git_server = git_server
        self.repository = git_server.create("ext")
        self.direct = pure("direct")
        index.publish(
            Torch("1.12.0", requires=["base"]),
            Torch("1.13.0", requires=["base"]),
            Torch("1.12.0", "cu102", pybind_abi=GCC7),
            Torch("1.12.0.dev20220601", "cpu"),
            Extension(requires=REQUIRES),
            self.direct,
            *helpers("1.0"),
        )
        index.publish(Extension(version="0.9+cpu"), at="private/cpu")
        index.publish(pure("linked"), at="links")
        self.commit = self.repository.commit(Extension().tree())

    def break_the_nightly(self):
        self.index.publish(Torch("1.12.0.dev20220602", "cpu", cxx11_abi=True))

    def publish_newer_everything(self):
        self.break_the_nightly()
        self.index.publish(Torch("1.14.0"), Extension(version="2.0"), *helpers("1.5"))
        self.index.publish(Extension(version="0.9.1+cpu"), at="private/cpu")
        self.index.publish(pure("linked", "1.5"), at="links")
        self.repository.commit(Extension(mark=1).tree())

    def places(self):
        """What differs from one start of the servers to the next, by the name that a recording has for it."""
        servers = [self.index.pages, self.index.storage, self.git_server]
        return {
            f"127.0.0.1:{port}": f"127.0.0.1:{server.server_port}"
            for port, server in enumerate(servers, start=1)
        }

    def nightly(self):
        """A matrix whose lock has every kind of key but conda's and a source package's."""
        pages = self.index.pages.url
        source = recipe(git=self.repository.url)
        source["build"]["requires"] = ["tool"]
        private = {
            "recipe": recipe(),
            "releases": "<1",
            "variants": "cpu",
            "index": pages.replace("://", f"://me:{PASSWORD}@") + "/private/{variant}",
            "find-links": f"{pages}/links/linked/",
            "requires": ["linked", f"direct @ {self.index.default}/direct/{self.direct.filename}"],
        }
        return {
            "name": "nightly",
            "torch": [
                {"version": ">=1.12", "requires": "base<2"},
                {"version": "1.12.0", "variants": "cu102"},
                {"nightly": {"last": 1}, "variants": "cpu"},
            ],
            "extensions": [
                {"recipe": recipe(), "releases": ">=1", "latest": 1},
                {"recipe": source, "commits": "main", "build-with": "1.12.0"},
                private,
            ],
            "exclude": [
                {"extension": ["ext@*", "ext==0.9*"], "torch": ["*+cu102", "*.dev*"], "reason": "enough"}
            ],
            "expect": [
                {"torch": "1.13.0", "cause": "torch-version", "reason": "too new"},
                {"torch": "*+cu102", "cause": "pybind11-abi", "reason": "another compiler"},
            ],
        }

    def source_package(self):
        """A matrix whose lock names a source package. It is only planned, so the archive can be empty."""
        self.index.publish_source("packed", "1.0", b"")
        return {
            "name": "source",
            "torch": {"version": "1.12.0", "requires": "base<2"},
            "extensions": [{"recipe": recipe(name="packed"), "sdists": ["1.0"]}],
        }

    def faults(self, folder):
        """A matrix whose cells fill the parts of the evidence that the nightly leaves empty."""
        runtime = {"m.cpp": 'extern "C" void future() {}', "versions": "GLIBC_2.999 { global: future; };"}
        needs = {
            "libm.so.6": compile_library("libm.so.6", runtime, ["-Wl,--version-script=versions"]),
            "libcudart.so.11.0": library("libcudart.so.11.0", ""),
        }
        lent = 'void late() asm("_ZSt21__glibcxx_assert_failPKciS0_S0_");'
        self.index.publish(
            Extension(version="0.1", code=calls('extern "C" void future();', "future()"), needs=needs),
            Extension(version="0.2", against=Torch(code=lent + "void late() {}"), code=calls(lent, "late()")),
        )
        write_files(folder / "typo", Extension(code="int broken(").tree())
        timed = recipe({"name": "timed", "benchmark": "pass", "repeat": 1}, {"code": "pass", "gpu": True})
        return {
            "name": "faults",
            "torch": {"version": "1.12.0", "requires": "base<2"},
            "extensions": [
                {"recipe": recipe(), "releases": ["0.1", "0.3"]},
                {"recipe": timed, "releases": "0.2"},
                {"recipe": recipe(), "path": "typo"},
            ],
        }


def reads_numel():
    """An extension that links with both of OWN_TORCHES, and has the layouts of the first compiled in."""
    return extension(OWN_TORCHES[0], READS_NUMEL, name="counts")


def play(matrix, project):
    """Uses every command that has JSON. Returns {a file's name: what was printed}.

    It leaves three runs in `state`, the shards of the first in `shard-1` and `shard-2`, and records of
    OWN_TORCHES in `torchdb` (each standing alone) and in `torchdb-chain` (the second building on the first).
    """
    printed = {}

    def say(name, status, *words, state="state", **keys):
        outcome = matrix(*words, "--json", "--state", state, **keys)
        assert outcome.status == status, f"{name}: {outcome.stderr}"
        printed[name] = outcome.stdout
        return outcome

    file = matrix.write(project.nightly(), "nightly.yaml")
    (matrix.folder / "plan.json").write_text(say("plan", 0, "plan", file).stdout)
    printed["plan-github"] = matrix("plan", file, "--format", "github").stdout
    first = say("run", 0, "run", file)
    for k in (1, 2):
        say("run-shard", 0, "run", file, "--lock", "plan.json", "--shard", f"{k}/2", state=f"shard-{k}")
    say("merge", 0, "merge", "shard-1", "shard-2", state="merged")
    say("export", 0, "export", "-o", "dist")
    say("check", 3, "check", file)
    say("bisect", 0, "bisect", file, "--extension", "ext==1.0", "--good", "1.12.0", "--bad", "1.13.0")

    project.break_the_nightly()
    say("run-baseline", 1, "run", file, "--baseline")
    say("report", 0, "report")
    say("diff", 1, "diff")

    faults = say("run-faults", 1, "run", matrix.write(project.faults(matrix.folder), "faults.yaml"))
    for run, row, column in [
        (first, "ext==1.0", "1.13.0"),
        (first, "ext==1.0", "1.12.0+cu102"),
        *((faults, row, None) for row in faults.rows),
    ]:
        cell = run.cell(row, column)
        name = cell["cause"]["id"] if cell["cause"] else cell["state"]
        assert f"show-{name}" not in printed
        say(f"show-{name}", 0, "show", cell["id"], "--run", run.json["run"]["id"])
    say("runs", 0, "runs")
    say("cache", 0, "cache")
    say("cache-prune", 0, "cache", "--prune", "1GB")

    installed = [
        Torch(),
        Extension(against=Torch("1.11.0")),
        Extension("keyed", against=Torch(pybind_abi=GCC7)),
    ]
    wheels = [package.wheel().save(matrix.folder) for package in installed]
    python = make_venv(matrix.folder / "env", *wheels, env=matrix.env)
    say("doctor", 1, "doctor", python)
    error = "ImportError: ext/_C.so: undefined symbol: _ZN2at11twice_v1_11Ed"
    say("explain", 1, "explain", stdin=error)

    say("plan-source", 0, "plan", matrix.write(project.source_package(), "source.yaml"))
    project.index.publish(Extension("wanted"), Extension("gpu", code=kernels("sm_80")))
    say("find", 0, "find", "wanted", "--python", PYTHON)
    say("find-verify", 0, "find", "wanted", "--python", PYTHON, "--verify")
    say("find-none", 1, "find", "wanted", "torch==1.13.0", "--python", PYTHON)
    write_files(matrix.folder, {"set.txt": "torch==1.13.0\nwanted==1.0\ngpu==1.0\n"})
    say("check-set", 1, "check", "-r", "set.txt", "--python", PYTHON, "--gpu", "v100", "--driver", "550")

    own = [torch.wheel().save(matrix.folder) for torch in OWN_TORCHES]
    records = {"MATRIX_TORCHDB": matrix.folder / "torchdb"}
    say("torchdb-add", 0, "torchdb", "add", *own, env=records)
    say("torchdb-show", 0, "torchdb", "show", "7.*", env=records)
    say("check-layout", 1, "check", reads_numel().wheel().save(matrix.folder), "--torch", *own, env=records)
    say("torchdb-add", 0, "torchdb", "add", *own, "--into", "torchdb-chain")
    say("torchdb", 0, "torchdb", "--into", "torchdb-chain")
    return printed


def helps(matrix):
    """{command: its help}, where "matrix" is the program itself."""
    overview = matrix("--help").stdout
    commands = re.findall(r"^  ([a-z][\w-]*)  ", overview, re.MULTILINE)
    return {"matrix": overview, **{name: matrix(name, "--help").stdout for name in commands}}


def yaml_keys(schemas):
    """Every key that the schemas in this folder allow, as a path, and every value that they list."""
    files = {path.name: json.loads(path.read_text()) for path in schemas.glob("*.json")}

    def walk(node, file, path):
        if not isinstance(node, dict):
            return
        if "$ref" in node:
            other, _, pointer = node["$ref"].partition("#")
            target = files[other or file]
            for step in pointer.split("/")[1:]:
                target = target[step]
            yield from walk(target, other or file, path)
        yield from (f"{path}={value}" for value in node.get("enum", ()))
        for key, child in {**node.get("properties", {}), **node.get("patternProperties", {})}.items():
            yield f"{path}.{key}"
            yield from walk(child, file, f"{path}.{key}")
        yield from walk(node.get("additionalProperties"), file, f"{path}.*")
        for child in [node.get("items"), *node.get("anyOf", ()), *node.get("oneOf", ())]:
            yield from walk(child, file, path)

    return {key for file, root in files.items() for key in walk(root, file, file.removesuffix(".json"))}


def rewrite(folder, change):
    """Passes every text in the folder's files and databases, but not its torch records, through `change`."""
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        if path.suffix == ".db":
            rewrite_database(path, change)
        elif path.suffix != ".torch":
            path.write_text(change(path.read_text()))


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def rewrite_database(path, change):
    """Changes the tables themselves, since the triggers of the view `cells` would keep the old texts too."""
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        tables = [name for (name,) in listed if not name.startswith("sqlite_")]
        # A row of `texts` is named by its hash or, if it is a cell, by "ID LENGTH RANDOM".
        names = {}
        for name, text in database.execute("SELECT digest, text FROM texts") if "texts" in tables else ():
            if name == digest(text):
                names[name] = digest(change(text))
            else:
                cell, _, random = name.rsplit(" ", 2)
                names[name] = f"{change(cell)} {len(change(text))} {random}"
        database.create_function(
            "changed", 1, lambda old: (names.get(old) or change(old)) if isinstance(old, str) else old
        )
        for table in tables:
            columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
            settings = ", ".join(f"{column} = changed({column})" for column in columns)
            # Two texts that differed only in a temporary path become one row.
            conflict = "REPLACE" if table == "texts" else "ABORT"
            database.execute(f"UPDATE OR {conflict} {table} SET {settings}")
        # Or the old text would stay in the free pages.
        database.execute("VACUUM")


def replacing(pairs):
    """A function that replaces each key by its value, all at once and the longest first."""
    pattern = re.compile("|".join(map(re.escape, sorted(pairs, key=len, reverse=True))))
    return lambda text: pattern.sub(lambda found: pairs[found[0]], text)
