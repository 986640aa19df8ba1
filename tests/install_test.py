"""The program as `cmake --install` and the package leave it."""
import os
import pathlib
import subprocess
import tempfile
import unittest

from support.flags import PROGRAM, flags_by_command

BUILD = PROGRAM.parent.parent
ROOT = pathlib.Path(__file__).resolve().parent.parent
NOBODY = 65534
WORKERS = "libexec/clharvest/*clharvest-*"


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
        programs = [self.prefix / "bin/clharvest", *self.prefix.glob(WORKERS)]
        self.assertEqual(len(programs), 5)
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
        self.assertEqual(offers("run --inputs "), ["auto", "captured", "cldrive"])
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


class Relocated(unittest.TestCase):
    """The two archives, unpacked in a folder of another name."""

    def setUp(self):
        self.top = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.top.chmod(0o777)
        # A stand-in for xz saves a minute.
        (self.top / "xz").symlink_to("/usr/bin/cat")
        self.runner, self.addon = output_of(
            ROOT / "scripts/relocate", BUILD, self.top,
            env=os.environ | {"PATH": f"{self.top}:/usr/bin:/bin"}).split()
        self.prefix = self.top / "moved here"
        self.prefix.mkdir()

    def unpack(self, archive):
        output_of("tar", "-xf", archive, "-C", self.prefix, "--strip-components=1")

    def clharvest(self, *arguments, program=None):
        user = dict(user=NOBODY, group=NOBODY, extra_groups=[])
        done = subprocess.run(
            [program or self.prefix / "bin/clharvest", *arguments], cwd=self.top,
            env={"CLHARVEST_LOCK_FILE": "lock", "PATH": "/usr/bin",
                 "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"},
            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            **(user if os.geteuid() == 0 and not program else {}))
        return done.stdout

    def test_runner_drives_stored_plans_and_the_add_on_does_the_rest(self):
        self.unpack(self.runner)
        data = self.prefix / "share/clharvest/data"
        (self.top / "dialect.cl").write_text(
            "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define T long\n#else\n#define T char\n"
            "#endif\nkernel void A(global T* a) { a[get_global_id(0)] *= 3; }\n")
        self.clharvest("run", data, "dialect.cl", "--runs", "1", program=PROGRAM)
        (self.top / "clharvest.db").chmod(0o666)
        self.assertIn("add-on", self.clharvest("add", data / "saxpy.cl", "-DNEW"))
        self.clharvest("drive", "--again", "--runs", "1")
        rows = "SELECT outcome, memory_check, plan_digest FROM attempts WHERE attempt ="
        first, second = (
            self.clharvest("sql", f"{rows} {attempt} ORDER BY static_features_id")
            for attempt in (1, 2))
        self.assertEqual(first.count("FULL"), 5)
        self.assertEqual(second, first)

        self.clharvest("capture", "-o", "seen", "--", "/usr/bin/python3", "-c",
                       "import ctypes; ctypes.CDLL('libOpenCL.so.1')"
                       ".clGetPlatformIDs(0, None, (ctypes.c_uint * 1)())")
        self.assertEqual(len(list(self.top.glob("seen/*.jsonl"))), 1)
        layer = self.prefix / "libexec/clharvest/libclharvest-capture.so"
        exported = output_of("nm", "-D", "--defined-only", "--format=just-symbols",
                             layer)
        self.assertEqual(exported.split(), ["clGetLayerInfo", "clInitLayer"])

        self.unpack(self.addon)
        self.assertRegex(
            self.clharvest("run", data / "saxpy.cl", "-DNEW", "--device", "oclgrind"),
            "1 +PASS")
        for program in [*self.prefix.glob("bin/*"), *self.prefix.glob(WORKERS)]:
            libraries = dict(
                line.strip().split(" => ")
                for line in output_of("ldd", program).splitlines() if " => " in line)
            own = {name for name in libraries if str(self.prefix) in libraries[name]}
            self.assertLessEqual(libraries.keys() - own, {"libc.so.6", "libm.so.6"})
            if program.name == "clharvest-driver":
                self.assertEqual(own, {"libOpenCL.so.1"})


if __name__ == "__main__":
    unittest.main()
