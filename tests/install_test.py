"""The program as `cmake --install` and the package leave it."""
import os
import pathlib
import subprocess
import tempfile
import unittest

from support.flags import PROGRAM, flags_by_command

BUILD = PROGRAM.parent.parent
NOBODY = 65534


def output_of(*command, **more):
    return subprocess.check_output(command, text=True, **more)


class Installed(unittest.TestCase):

    @classmethod
    def setUpClass(cls):
        cls.top = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.top.chmod(0o777)
        output_of("cmake", "--install", BUILD, "--prefix", cls.top / "first")
        cls.prefix = (cls.top / "first").rename(cls.top / "moved here")

    def test_drives_and_imports_as_an_ordinary_user(self):
        def clharvest(*arguments):
            user = dict(user=NOBODY, group=NOBODY, extra_groups=[])
            return output_of(
                self.prefix / "bin/clharvest", *arguments, cwd=self.top,
                env={"PATH": "/usr/bin:/bin", "CLHARVEST_LOCK_FILE": "lock",
                     "ASAN_OPTIONS": "detect_leaks=0",
                     "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"},
                **(user if os.geteuid() == 0 else {}))

        data = self.prefix / "share/clharvest/data"
        clharvest("run", data / "saxpy.cl")
        clharvest("import", data / "logs")
        self.assertEqual(
            clharvest("query", "results", "--format", "csv", "--columns",
                      "kernel_name,outcome,memory_check,grewe_compute_operation_count"
                      ).split()[1:],
            ["saxpy,PASS,FULL,2", "blur,PASS,,5"])

    def test_programs_do_not_name_the_build_tree(self):
        programs = [self.prefix / "bin/clharvest", *self.prefix.glob("libexec/*/*")]
        self.assertEqual(len(programs), 4)
        for program in programs:
            self.assertNotIn(str(BUILD), output_of("readelf", "-d", program))

    def test_proto_files_compile(self):
        output_of("protoc", "-I", self.prefix / "share/clharvest/proto", "-o",
                  "/dev/null", "clharvest/v1/service.proto")

    def test_man_page_has_every_flag_and_no_warning(self):
        shown = subprocess.run(
            ["man", "--warnings", "-l", self.prefix / "share/man/man1/clharvest.1"],
            capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
        self.assertEqual(shown.stderr, "")
        for flags in flags_by_command().values():
            self.assertLessEqual(flags, set(shown.stdout.replace(",", " ").split()))

    def test_completion_knows_commands_flags_and_values(self):
        def offers(line):
            return output_of(
                "bash", "-c", 'source "$0"; COMP_WORDS=(clharvest "$@"); COMP_CWORD=$#;'
                ' _clharvest; echo "${COMPREPLY[@]}"',
                self.prefix / "share/bash-completion/completions/clharvest",
                *line.split(" ")).split()

        self.assertEqual(offers("rep"), ["report", "repro"])
        self.assertEqual(offers("--db run dataset e"), ["export"])
        self.assertEqual(offers("dataset export x --fo"), ["--folds", "--format"])
        self.assertEqual(offers("run --inputs "), ["auto", "cldrive"])
        self.assertEqual(offers("run --launch "), [])

    def test_package_has_the_files_and_needs_no_runtime(self):
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", cwd=self.top)
        package, = self.top.glob("clharvest_*.deb")
        listed = output_of("dpkg-deb", "--contents", package)
        for path in self.prefix.rglob("*"):
            self.assertIn(f"./usr/{path.relative_to(self.prefix)}", listed)
        depends = output_of("dpkg-deb", "--field", package, "Depends")
        for library in ("libclang-cpp", "liboclgrind", "libgrpc++", "libnats"):
            self.assertIn(library, depends)
        self.assertNotRegex(depends, "pocl|-dev")
        self.assertIn("pocl", output_of("dpkg-deb", "--field", package, "Recommends"))


if __name__ == "__main__":
    unittest.main()
