"""Builds and runs a user's program, outside the checkout, against each form in which weft is shipped."""
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tests/program"))
from support import BUILD

CXX = os.environ.get("CXX", "c++")
HAS_MPI = (BUILD / "libweft_mpi.so").exists()


class PackageTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        shutil.copytree(HERE, self.folder / "app")

    def output(self, *command, succeeds=True, **variables):
        environment = os.environ | {"WEFT_CACHE_DIR": "off", "CUDA_VISIBLE_DEVICES": "", "LD_LIBRARY_PATH": ""}
        done = subprocess.run([*map(str, command)], cwd=self.folder, env=environment | variables, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode == 0, succeeds, f"{command}\n{done.stdout}")
        return done.stdout

    def configure(self, *options, **expectation):
        return self.output("cmake", "-S", "app", "-B", "built", *options, **expectation)

    def build_and_run(self, libraries):
        self.output("cmake", "--build", "built", "--parallel", os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count()))
        return self.run_app("built/app", libraries)

    def run_app(self, app, libraries):
        """It must start with no GPU to be seen, and take its three parts of weft from the folder `libraries`."""
        printed = self.output(self.folder / app, LD_DEBUG="libs", LD_DEBUG_OUTPUT=str(self.folder / "loader"))
        self.assertRegex(printed, r"^30 200 -999\nLLVM .*\ncuda: .+\n$")
        (log,) = self.folder.glob("loader.*")
        loaded = re.findall(r"calling init: (.*/libweft.*)", log.read_text())
        log.unlink()
        self.assertEqual([Path(path).parent.resolve() for path in loaded], [libraries.resolve()] * 3)
        return printed

    def check_installation(self, prefix):
        (library,) = prefix.glob("**/libweft.so")
        self.configure(f"-DCMAKE_PREFIX_PATH={prefix}")
        self.build_and_run(library.parent)
        self.assertEqual(self.output(prefix / "bin/weft", "-c", "print(sort(ones((99, 99)) @ ones(99))[0])"), "99.0\n")


class Installed(PackageTest):
    def setUp(self):
        super().setUp()
        self.output("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved here")

    def test_find_package(self):
        self.check_installation(self.prefix)
        for path in *self.prefix.glob("**/*.cmake"), *self.prefix.glob("**/*.pc"):
            self.assertNotIn(str(ROOT), path.read_text(), path)
        self.configure("-DWEFT_COMPONENTS=mpi", succeeds=HAS_MPI)
        if HAS_MPI:
            self.output("cmake", "--build", "built", "--target", "ranks")
            self.output("built/ranks", OMPI_MCA_ess_singleton_isolated="1", OMPI_MCA_pml="ob1", OMPI_MCA_btl="self")
        self.configure("-DWEFT_COMPONENTS=mpi", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON", succeeds=False)
        self.configure("-DWEFT_COMPONENTS=")
        self.configure("-DWEFT_COMPONENTS=missing", succeeds=False)

    def test_pkg_config(self):
        (description,) = self.prefix.glob("**/weft.pc")
        ask = lambda *what: shlex.split(self.output("pkg-config", *what, "weft", PKG_CONFIG_PATH=str(description.parent)))
        libraries = description.parents[1]
        self.output(CXX, "-std=c++20", "app/app.cpp", *ask("--cflags", "--libs"), f"-Wl,-rpath,{libraries}", "-o", "plain")
        self.run_app("plain", libraries)


@unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this is not Debian")
class Debian(PackageTest):
    def owner_of(self, file):
        """Debian may have listed it with or without /usr."""
        names = {str(file), str(file).removeprefix("/usr")}
        found = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True).stdout
        return found.partition(":")[0]

    def test_the_package_works_and_declares_all_that_it_needs(self):
        self.output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (package,) = self.folder.glob("weft_*.deb")
        self.output("dpkg-deb", "--extract", package, "root")
        self.check_installation(self.folder / "root/usr")

        depends = self.output("dpkg-deb", "--field", package, "Depends")
        self.assertNotRegex(depends, "mpi|llvm|cuda|nvidia|-dev")
        for binary in self.folder / "root/usr/bin/weft", *self.folder.glob("root/usr/**/libweft*.so"):
            places = dict(re.findall(r"(\S+) => (/\S+)", self.output("ldd", binary)))
            for name in re.findall(r"NEEDED +(lib(?!weft)\S+)", self.output("objdump", "-p", binary)):
                self.assertIn(self.owner_of(Path(places[name]).resolve()), re.findall(r"[\w+.-]+", depends), name)

        self.assertEqual(len([*self.folder.glob("weft-mpi_*.deb")]), HAS_MPI)
        for extra in self.folder.glob("weft-mpi_*.deb"):
            self.assertRegex(self.output("dpkg-deb", "--field", extra, "Depends"), r"weft \(= .*mpi|mpi.*weft \(= ")


@unittest.skipUnless("WEFT_TEST_SLOW" in os.environ, "scripts/check-packaging runs these")
class Slow(PackageTest):
    def test_fetch_content_with_llvm_22_and_no_cuda_toolkit(self):
        """It fetches the last commit, so changes since then are not in it."""
        commit = self.output("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        self.configure(f"-DWEFT_URL={ROOT.as_uri()}", f"-DWEFT_COMMIT={commit}", "-GNinja", "-DCMAKE_BUILD_TYPE=Debug",
                       "-DCMAKE_CXX_FLAGS_DEBUG=", "-DWEFT_WERROR=ON", "-DWEFT_LLVM_DIR=/usr/lib/llvm-22",
                       f"-DWEFT_CUDA_INCLUDE={self.folder}")  # where the toolkit's headers are not
        self.assertRegex(self.build_and_run(self.folder / "built/lib"), "LLVM 22.*\n.*built without the CUDA toolkit")

    def test_the_header_adds_at_most_a_second(self):
        def seconds(compiler, text):
            (self.folder / "timed.cpp").write_text(text)
            before = sum(os.times()[2:4])
            self.output(compiler, "-std=c++20", "-O2", f"-I{ROOT}/include", "-c", "timed.cpp")
            return sum(os.times()[2:4]) - before

        for compiler in "g++", "clang++-19":
            heavy, light = (min(seconds(compiler, text) for _ in range(5)) for text in ("#include <weft/weft.hpp>", ""))
            print(f"<weft/weft.hpp> adds {heavy - light:.2f} s of processor time with {compiler}")
            self.assertLess(heavy - light, 1)


if __name__ == "__main__":
    unittest.main()
