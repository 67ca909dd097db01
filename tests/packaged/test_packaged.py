"""What scripts/package makes, unpacked far from the checkout. PACKAGES names its folder, in a build from a git URL."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PACKAGES = Path(os.environ["PACKAGES"]).resolve()
ANNOTATED = '#include <taut.h>\nint main(void) { TAUT_PROGRESS("done"); return 0; }\n'


class Packaged(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="taut packaged: ")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        (cls.deb,) = PACKAGES.glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", cls.deb, cls.folder / "deb"], check=True)
        # A colon cannot be in a search path.
        spaced = tempfile.TemporaryDirectory(prefix="taut packaged ")
        cls.addClassCleanup(spaced.cleanup)
        subprocess.run(["tar", "-xf", *PACKAGES.glob("*.tar.gz"), "-C", spaced.name], check=True)
        (cls.prefix,) = Path(spaced.name).iterdir()

    def output(self, *command, **env):
        result = subprocess.run(command, cwd=self.folder, env={**os.environ, **env}, capture_output=True, text=True,
                                timeout=120)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout + result.stderr

    def test_each_profiles_pigz(self):
        (self.folder / "numbers").write_text("".join(f"{n * n}\n" for n in range(300000)))
        for prefix in (self.folder / "deb/usr", self.prefix, PACKAGES.parent):
            with self.subTest(prefix):
                report = self.output(prefix / "bin/taut", "run", "--", "pigz", "-p", "2", "-kf", "numbers")
                self.assertIn("deflate", report)
                self.assertNotIn("without taut's runtime", report)

    def test_the_dependencies_are_the_libraries_that_the_program_loads(self):
        depends = self.output("dpkg-deb", "--field", self.deb, "Depends")
        headers = self.output("objdump", "-p", self.prefix / "bin/taut")
        for library in re.findall(r"NEEDED +(\S+)", headers):
            owners = re.findall(r"^([\w.+-]+):", self.output("dpkg-query", "--search", f"*/{library}"), re.MULTILINE)
            self.assertTrue(set(owners) & set(re.findall(r"(?:^|, )([\w.+-]+)", depends)), library)
        notices = (self.folder / "deb/usr/share/doc/taut/copyright").read_text()
        for holder in ("The taut authors", "Free\nSoftware Foundation", "Jason Miller"):
            self.assertIn(holder, notices)

    def test_no_library_looks_in_the_build_folder(self):
        for path in [self.prefix / "bin/taut", *self.prefix.glob("lib/taut/*.so*")]:
            self.assertNotRegex(self.output("objdump", "-p", path), r"R(UN)?PATH +/", path)

    def test_the_header_is_found_by_pkg_config_and_by_cmake(self):
        (self.folder / "annotated.c").write_text(ANNOTATED)
        self.output("sh", "-c", 'eval "cc annotated.c $(pkg-config --cflags taut)"',
                    PKG_CONFIG_PATH=str(self.prefix / "share/pkgconfig"))
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(user C)\nfind_package(taut 0.1 REQUIRED)\n"
            "add_executable(annotated annotated.c)\ntarget_link_libraries(annotated taut::taut)\n"
            "add_custom_target(version ALL COMMAND taut::program --version VERBATIM)\n")
        self.output("cmake", "-S", ".", "-B", "user", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("taut 0.1", self.output("cmake", "--build", "user"))

    def test_every_command_has_a_manual_page_with_its_options(self):
        taut = self.prefix / "bin/taut"
        for command in re.findall(r"^\w+", self.output(taut, "help", "--words"), re.MULTILINE):
            page = self.output("groff", "-man", "-ww", "-Kutf8", "-Tascii", "-P-cbou", "-rHY=0", "-rLL=200n",
                               self.prefix / f"share/man/man1/taut-{command}.1")
            self.assertNotIn("warning: macro", page)
            for option in re.findall(r"^\S+", self.output(taut, "help", "--words", command), re.MULTILINE):
                self.assertIn(option, page)

    def complete(self, *command):
        return self.output(*command, PATH=f"{self.prefix}/bin:{os.environ['PATH']}", HOME=str(self.folder),
                           SHARE=str(self.prefix / "share")).split()

    def test_bash_completes(self):
        script = ('source "$SHARE/bash-completion/completions/taut"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_taut taut; echo "${COMPREPLY[@]}"')
        for words, expected in ((["wha"], ["whatif"]), (["whatif", "--fas"], ["--faster"]), (["run", "--", "ls", "--q"], [])):
            self.assertEqual(self.complete("bash", "-c", script, "-", "taut", *words), expected)

    def test_zsh_completes(self):
        script = ('_describe() { print -l -- ${${(P)2}%%:*} }; words=("$@"); CURRENT=$#; PREFIX=$words[-1]; '
                  '() { source "$SHARE/zsh/site-functions/_taut" }')
        self.assertIn("whatif", self.complete("zsh", "-fc", script, "-", "taut", "wha"))
        self.assertIn("--faster", self.complete("zsh", "-fc", script, "-", "taut", "whatif", "--f"))

    def test_fish_completes(self):
        script = 'source "$SHARE/fish/vendor_completions.d/taut.fish"; complete -C $argv[1]'
        self.assertEqual(self.complete("fish", "--no-config", "-c", script, "taut wha")[0], "whatif")
        self.assertEqual(self.complete("fish", "--no-config", "-c", script, "taut whatif --fas")[0], "--faster")
