"""The programs to measure, from suite.toml or the generator, and how they are built."""
import fnmatch
import hashlib
import re
import shlex
import shutil
import subprocess
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import generate

HERE = Path(__file__).resolve().parent


class Skip(Exception):
    """This machine cannot build or run a program. The others go on."""


class Failure(Exception):
    """Something that should have worked did not."""


@dataclass
class Recipe:
    """A shell command that makes one file in the current folder, and the text of what it reads."""
    command: str
    source: str
    headers: str


@dataclass
class Program:
    name: str
    group: str
    kind: str  # Chooses the limits, and whether the machine's drift is corrected: a key of judge.LIMITS.
    run: str
    ask: list[str]
    cores: int = 2
    env: dict[str, str] = field(default_factory=dict)
    recipes: dict[str, Recipe] = field(default_factory=dict)

    def cores_needed(self):
        return max([self.cores] + [int(q.removeprefix("cores=")) for q in self.ask if q.startswith("cores=")])

    def fingerprint(self):
        """Changes when stored measurements stop being about this program. Layout of the source does not count."""
        sources = ["".join(recipe.source.split()) for recipe in self.recipes.values()]
        return digest(self.run, self.cores, sorted(self.env.items()), sources)


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def headers_in(folder):
    return "".join(path.read_text() for path in sorted([*folder.glob("*.h"), *folder.glob("work.rs")]))


def recipe_from(command, folder):
    sources = [folder / name for name in re.findall(r"\{src\}/(\S+)", command)]
    return Recipe(command.format(src=shlex.quote(str(folder))), "".join(path.read_text() for path in sources),
                  "".join(headers_in(path.parent) for path in sources))


def default_name(entry):
    cores = entry.get("cores", 2)
    suffix = {1: "-1core", 2: ""}.get(cores, f"-{cores}cores")
    return re.sub(r"[^\w.]+", "-", entry["run"].removeprefix("./")) + suffix


def from_file(path):
    suite = tomllib.loads(path.read_text())
    programs = {}
    for entry in suite["program"]:
        words = shlex.split(entry["run"]) + list(entry.get("env", {}).values())
        files = [word.removeprefix("./") for word in words]
        recipes = {name: recipe_from(suite["build"][name], path.parent) for name in files if name in suite["build"]}
        kind = entry["group"] if entry["group"] in ("real", "hidden") else "made"
        program = Program(**{"name": default_name(entry), "kind": kind, "recipes": recipes} | entry)
        if programs.setdefault(program.name, program) is not program:
            raise Failure(f"{path} has two programs called {program.name}: give one of them a `name`")
    return list(programs.values())


def from_seed(seed):
    made = generate.program(seed)
    name, folder = f"seed_{seed}", HERE / "programs"
    command = (f"{shlex.join(['printf', '%s', made.source])} > {name}.c && "
               f"gcc -O2 -g -pthread -I{shlex.quote(str(folder))} {name}.c -o {name}")
    recipes = {name: Recipe(command, made.source, headers_in(folder))}
    return Program(name, "generated", "generated", f"./{name}", made.questions, made.cores, recipes=recipes)


def select(programs, patterns):
    """The programs whose name or group matches any of the shell patterns; all of them if there is none."""
    def matches(program, pattern):
        return fnmatch.filter([program.name, program.group], pattern)

    for pattern in patterns:
        if not any(matches(program, pattern) for program in programs):
            groups = ", ".join(dict.fromkeys(program.group for program in programs))
            raise Failure(f"no program or group matches {pattern}; the groups are {groups}")
    return [program for program in programs if not patterns or any(matches(program, p) for p in patterns)]


def make(name, recipe, folder, prebuilt):
    target, stamp = folder / name, folder / f".{name}.stamp"
    if target.exists() and stamp.exists() and stamp.read_text() == digest(recipe):
        return target
    folder.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    if prebuilt and prebuilt != folder and (prebuilt / name).exists():
        shutil.copy(prebuilt / name, target)
        return target
    done = subprocess.run(recipe.command, shell=True, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise Skip(f"cannot build {name}: {done.stderr.strip()[:600]}")
    stamp.write_text(digest(recipe))
    return target


def build(program, folder, prebuilt=None):
    """Returns the paths of the files that the program needs: copied into `folder` from `prebuilt`, or made there."""
    command = shlex.split(program.run)[0]
    if "/" not in command and not shutil.which(command):
        raise Skip(f"{command} is not installed")
    return [make(name, recipe, folder, prebuilt) for name, recipe in program.recipes.items()]
