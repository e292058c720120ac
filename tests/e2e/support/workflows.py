"""Runs a workflow's own steps as GitHub's hosted runners would, each job on a new machine.

Scripts run in bash. The actions for checkouts, caches, artifacts and Pages are played here, and `gh`,
`pipx` and `sudo` are stand-ins.
"""

import itertools
import json
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

import yaml

from support import ROOT
from support.github import TOKEN
from support.product import BINARY
from support.programs import stand_in_programs
from support.wheels import Wheel

EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")
TOKENS = re.compile(r"'[^']*'|&&|\|\||[=!]=|[!(),]|[\w.-]+")
OPERATORS = {"&&": "and", "||": "or", "!": "not", "==": "==", "!=": "!=", "(": "(", ")": ")", ",": ","}
FUNCTIONS = {"cancelled": lambda: False, "always": lambda: True, "fromJSON": json.loads}
GH = """if [ "$1" = api ]; then
    exec curl -sSf -H "Authorization: token $GH_TOKEN" "$GITHUB_API_URL/$2"
fi
# gh run download RUN --repo REPOSITORY --name NAME --dir FOLDER
[ -n "$GH_TOKEN" ] && mkdir -p "$9" && cp -r "{artifacts}/$3/$7/." "$9" """


def evaluate(expression, context):
    def value_of(path):
        value = context
        for key in path.split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return value

    words = [
        word if word[0] == "'" or word in FUNCTIONS else OPERATORS.get(word, f"value_of({word!r})")
        for word in TOKENS.findall(expression)
    ]
    return eval(" ".join(words), {**FUNCTIONS, "value_of": value_of})


def expanded(value, context):
    if isinstance(value, dict):
        return {key: expanded(one, context) for key, one in value.items()}
    if not isinstance(value, str):
        return value
    if value.count("${{") == 1 and (whole := EXPRESSION.fullmatch(value)):
        return evaluate(whole[1], context)
    return EXPRESSION.sub(lambda found: str(evaluate(found[1], context)), value)


def is_due(part, context, is_sound):
    """Whether a job or a step runs. After a failure, only one that asks about the status does."""
    condition = part.get("if", "")
    return (is_sound or "()" in condition) and (not condition or expanded(condition, context))


def copy_into(source, folder):
    folder.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, folder, dirs_exist_ok=True, symlinks=True)
    else:
        shutil.copy(source, folder)


@dataclass
class WorkflowRun:
    id: int
    artifacts: Path
    statuses: dict = field(default_factory=dict)  # of each job's first failed step, or 0; a list for each job
    summary: str = ""
    log: str = ""

    @property
    def is_green(self):
        return not any(itertools.chain(*self.statuses.values()))


class Actions:
    """A repository whose files are those of `matrix.folder`, with its artifacts, caches and site."""

    def __init__(self, folder, matrix, github):
        self.folder, self.matrix, self.github = folder, matrix, github
        self.caches = {}
        self.site = folder / "site"
        self.has_pages = True
        self.lost_artifacts = []  # patterns of names whose upload does not happen
        self.numbers = itertools.count(101)
        self.machines = itertools.count(1)
        programs = {"gh": GH.format(artifacts=folder / "artifacts"), "pipx": "", "sudo": ""}
        matrix.env.update(stand_in_programs(folder / "bin", programs, matrix.env))
        (folder / "bin/matrix").symlink_to(BINARY)

    def workflow_of_action(self, permissions, **inputs):
        """A workflow that uses action.yml. The default wheel starts the binary under test."""
        files = {
            "launcher.py": f"import os, sys\ndef main(): os.execv({str(BINARY)!r}, sys.argv)\n",
            "launcher-1.0.dist-info/entry_points.txt": "[console_scripts]\nmatrix = launcher:main\n",
        }
        inputs = {"wheel": str(Wheel("launcher", "1.0", files).save(self.folder)), **inputs}
        steps = [{"uses": "actions/checkout@v4"}, {"uses": "./", "with": inputs}]
        return {"permissions": permissions, "env": {"PIP_NO_INDEX": "1"}, "jobs": {"test": {"steps": steps}}}

    def run(self, workflow, event="schedule", branch="main", **env):
        """Runs a workflow, given as a file or as a dictionary. `env` replaces its own variables."""
        if isinstance(workflow, Path):
            workflow = yaml.safe_load(workflow.read_text())
        number = next(self.numbers)
        run = WorkflowRun(number, self.folder / f"artifacts/{number}")
        github = {"event_name": event, "run_id": number, "run_attempt": 1, "token": TOKEN}
        github.update(ref=f"refs/heads/{branch}", event={"repository": {"default_branch": "main"}})
        context = {"github": github, "vars": {"MATRIX_WHEEL": "matrix.whl"}, "needs": {}}
        context["env"] = {**expanded(workflow.get("env", {}), context), **env}
        for name, job in workflow["jobs"].items():
            needs = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
            result = context["needs"][name] = {"result": "skipped"}
            if not is_due(job, context, all(context["needs"][one]["result"] == "success" for one in needs)):
                continue
            self.github.permissions = job.get("permissions", workflow.get("permissions", {}))
            axes = expanded(job.get("strategy", {}).get("matrix", {}), context)
            entries = axes.get("include") or [
                dict(zip(axes, one)) for one in itertools.product(*axes.values())
            ]
            for place, entry in enumerate(entries):
                own = {**context, "matrix": entry, "strategy": {"job-index": place}, "steps": {}}
                run.statuses.setdefault(name, []).append(Job(self, run, name, job, own).run())
                result["outputs"] = expanded(job.get("outputs", {}), own)
            result["result"] = "failure" if any(run.statuses[name]) else "success"
        print(f"--- run {number}: {run.statuses}\n{run.log[-5000:]}")
        assert TOKEN not in run.log + run.summary
        return run


class Job:
    def __init__(self, actions, run, name, job, context):
        self.actions, self.result, self.steps, self.context = actions, run, job["steps"], context
        self.machine = actions.folder / f"machine-{next(actions.machines)}"
        self.workspace, self.home, self.temp = (self.machine / part for part in ("workspace", "home", "temp"))
        for folder in (self.workspace, self.home, self.temp):
            folder.mkdir(parents=True)
        context["runner"] = {"temp": str(self.temp)}
        self.files = {
            name: self.machine / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")
        }
        self.env = {name: value for name, value in actions.matrix.env.items() if name != "MATRIX_CACHE"}
        self.env.update(actions.github.env, **self.files, HOME=self.home, RUNNER_TEMP=self.temp)
        self.env.update(
            {f"GITHUB_{key.upper()}": context["github"][key] for key in ("event_name", "run_id", "ref")}
        )
        self.env.update(GITHUB_JOB=name, GITHUB_WORKFLOW="workflow", GITHUB_SERVER_URL=actions.github.url)
        self.env.update(context["env"], **expanded(job.get("env", {}), context))
        self.caches_to_save = []

    def run(self):
        status = self.run_steps(self.steps, self.context)
        for inputs in [] if status else self.caches_to_save:
            self.save_cache(inputs)
        subprocess.run(["chmod", "-R", "u+w", self.machine], check=True)
        shutil.rmtree(self.machine)
        return status

    def run_steps(self, steps, context):
        first_failure = 0
        for step in steps:
            result = context["steps"][step.get("id")] = {"outcome": "skipped"}
            if not is_due(step, context, not first_failure):
                continue
            if "uses" in step:
                status = (
                    self.use(step["uses"].partition("@")[0], expanded(step.get("with", {}), context)) or 0
                )
            else:
                status, result["outputs"] = self.run_script(step, context)
            result["outcome"] = "failure" if status else "success"
            first_failure = first_failure or status
        return first_failure

    def run_script(self, step, context):
        assert "${{" not in step["run"], "an expression in a script would let its text run as code"
        for file in self.files.values():
            file.write_text("")
        env = {**self.env, **expanded(step.get("env", {}), context)}
        shell = ["bash", "-eo", "pipefail"] if step.get("shell") == "bash" else ["bash", "-e"]
        folder = self.workspace / expanded(step.get("working-directory", ""), context)
        done = subprocess.run(
            [*self.actions.matrix.prefix, "env", "-C", folder, *shell, "-c", step["run"]],
            env={name: str(value) for name, value in env.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.result.log += done.stdout
        self.result.summary += self.files["GITHUB_STEP_SUMMARY"].read_text()
        self.env["PATH"] = ":".join([*self.files["GITHUB_PATH"].read_text().split(), self.env["PATH"]])
        outputs = self.files["GITHUB_OUTPUT"].read_text().splitlines()
        return done.returncode, dict(line.split("=", 1) for line in outputs)

    def use(self, action, inputs):
        return {
            "actions/checkout": lambda _: copy_into(self.actions.matrix.folder, self.workspace),
            "actions/setup-python": lambda _: None,
            "actions/cache": lambda _: self.caches_to_save.append(inputs) or self.restore_cache(inputs),
            "actions/cache/restore": self.restore_cache,
            "actions/cache/save": self.save_cache,
            "actions/upload-artifact": self.upload,
            "actions/upload-pages-artifact": self.upload,
            "actions/download-artifact": self.download,
            "actions/deploy-pages": self.deploy,
            "./": self.run_own_action,
        }[action](inputs)

    def run_own_action(self, given):
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        inputs = {
            name: expanded(one.get("default", ""), self.context) for name, one in action["inputs"].items()
        }
        return self.run_steps(
            action["runs"]["steps"], {**self.context, "inputs": {**inputs, **given}, "steps": {}}
        )

    def path_of(self, inputs):
        return self.workspace / inputs.get("path", "").replace("~", str(self.home))

    def restore_cache(self, inputs):
        keys = [key for key in self.actions.caches if key.startswith(inputs["restore-keys"])]
        if keys:
            copy_into(self.actions.caches[keys[-1]], self.path_of(inputs))

    def save_cache(self, inputs):
        if self.path_of(inputs).exists():
            self.actions.caches[inputs["key"]] = self.actions.folder / "caches" / inputs["key"]
            copy_into(self.path_of(inputs), self.actions.caches[inputs["key"]])

    def upload(self, inputs):
        name = inputs["name"]
        if not self.path_of(inputs).exists() or any(
            fnmatch(name, one) for one in self.actions.lost_artifacts
        ):
            return
        copy_into(self.path_of(inputs), self.result.artifacts / name)
        origin = {"id": self.result.id, "repository_id": 1, "head_repository_id": 1}
        self.actions.github.artifacts.append({"name": name, "expired": False, "workflow_run": origin})

    def download(self, inputs):
        if "name" in inputs:
            copy_into(self.result.artifacts / inputs["name"], self.path_of(inputs))
        for artifact in self.result.artifacts.glob(inputs["pattern"]) if "pattern" in inputs else ():
            copy_into(artifact, self.path_of(inputs) / artifact.name)

    def deploy(self, inputs):
        if not self.actions.has_pages or self.actions.github.permissions.get("pages") != "write":
            return 1
        shutil.rmtree(self.actions.site, ignore_errors=True)
        return copy_into(self.result.artifacts / inputs["artifact_name"], self.actions.site)
