"""What weft brings into a program: the symbols of its libraries, its own LLVM, and the weight of its header."""
import ctypes
import glob
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
LIBRARY = Path(os.environ["WEFT_LIBRARY"])
COMPILERS = sorted(filter(shutil.which, {os.environ.get("CXX", "c++"), "clang++-19"}))


def output_of(*command, text=""):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def symbols(library, which):
    return output_of("nm", "--dynamic", "--demangle", which, "--format=just-symbols", library).splitlines()


class Symbols(unittest.TestCase):
    def test_all_that_is_exported_is_named_in_a_public_header(self):
        code = "".join(re.sub(r"//.*", "", header.read_text()) for header in INCLUDE.glob("weft/*"))
        declared = set(re.findall(r"\w+", code))
        exported = symbols(LIBRARY, "--defined-only")
        self.assertIn("weft_formula_call", exported)
        self.assertIn("typeinfo for weft::Error", exported)
        for symbol in exported:
            # Without parameters and template arguments, the last word is the name.
            name = re.sub(r"\[abi:\w+\]|(?<=operator)\W.*|\(.*", "", symbol)
            while "<" in name:
                name = re.sub(r"<[^<>]*>", "", name)
            name = name.split()[-1]
            self.assertRegex(name, r"^weft(::|_)")
            self.assertLessEqual(set(re.findall(r"\w+", name)), declared, symbol)

    def test_a_module_exports_its_one_entry(self):
        for name in "blas", "sort":
            (module,) = LIBRARY.parent.glob(f"libweft_{name}-*.so")
            self.assertEqual(symbols(module, "--defined-only"), [f"weft_{name}_module"])

    def test_nothing_of_llvm_or_cuda_is_imported(self):
        imported = [name for name in symbols(LIBRARY, "--undefined-only") if re.match(r".*llvm|LLVM|cu[A-Z]|nvrtc", name)]
        self.assertEqual(imported, [])
        self.assertNotRegex(output_of("readelf", "--dynamic", LIBRARY), r"NEEDED.*(LLVM|libcu|libnv)")

    def test_no_library_looks_in_the_working_folder(self):
        for library in LIBRARY.parent.glob("libweft*.so"):
            for path in re.findall(r"Library r\w+: \[(.*)\]", output_of("readelf", "--dynamic", library)):
                self.assertTrue(all(folder.startswith(("/", "$ORIGIN")) for folder in path.split(":") if path), path)


def answer_from_llvm(path):
    """Loads that LLVM for the whole process to see, and has it compile and run a function."""
    llvm, pointer = ctypes.CDLL(path, ctypes.RTLD_GLOBAL), ctypes.c_void_p
    for part in "TargetInfo", "Target", "TargetMC", "AsmPrinter":
        llvm[f"LLVMInitialize{'X86' if os.uname().machine == 'x86_64' else 'AArch64'}{part}"]()
    llvm.LLVMContextCreate.restype = llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy.restype = pointer
    llvm.LLVMGetFunctionAddress.restype = ctypes.CFUNCTYPE(ctypes.c_int)
    text, module, engine, message = b"define i32 @answer() { ret i32 42 }", pointer(), pointer(), ctypes.c_char_p()
    buffer = pointer(llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy(text, ctypes.c_size_t(len(text)), b""))
    assert not llvm.LLVMParseIRInContext(pointer(llvm.LLVMContextCreate()), buffer, *map(ctypes.byref, (module, message)))
    assert not llvm.LLVMCreateJITCompilerForModule(ctypes.byref(engine), module, 0, ctypes.byref(message))
    return llvm.LLVMGetFunctionAddress(engine, b"answer")()


def answer_from_weft(count):
    """The same for weft, with a kernel that is new for each count."""
    weft = ctypes.CDLL(str(LIBRARY), ctypes.RTLD_GLOBAL)
    weft.weft_formula_new.restype = ctypes.c_void_p
    # The address of the data is the fifth word of a versioned DLPack tensor.
    weft.weft_formula_call.restype = ctypes.POINTER(ctypes.POINTER(ctypes.c_int64) * 5)
    formula = weft.weft_formula_new(f"sum({'abs(' * count}arange(-{count}, 0){')' * count})".encode(), None, None)
    return weft.weft_formula_call(ctypes.c_void_p(formula), None, None, None, None).contents[4][0]


class AnotherLlvm(unittest.TestCase):
    def test_both_compile_whichever_is_loaded_first(self):
        paths = {os.path.realpath(path) for path in glob.glob("/usr/lib/*/libLLVM-*.so*")}
        if not paths:
            self.skipTest("there is no shared LLVM")
        for path in sorted(paths):
            for steps, expected in ([path, "3", path, "4"], "42 6 42 10"), (["3", path, "4"], "6 42 10"):
                with self.subTest(steps):
                    self.assertEqual(output_of(sys.executable, "-B", __file__, "--answer", *steps).strip(), expected)


class Header(unittest.TestCase):
    def test_it_stays_light(self):
        """Its size stands in for its time, which scripts/check-packaging measures."""
        allowed = """array bit concepts cstddef cstdint functional initializer_list iosfwd memory optional span stdexcept
                     string string_view tuple type_traits utility variant vector"""
        standard = "".join(f"#include <{name}>\n" for name in allowed.split())
        for compiler in COMPILERS:
            size = lambda text: len(output_of(compiler, "-std=c++20", f"-I{INCLUDE}", "-E", "-P", "-xc++", "-", text=text))
            self.assertLess(size("#include <weft/weft.hpp>") - size(standard), 100_000, compiler)

    def test_gcc_and_clang_take_it_without_a_warning(self):
        for compiler in COMPILERS:
            output_of(compiler, "-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", f"-I{INCLUDE}",
                      "-fsyntax-only", "-xc++", "-", text="#include <weft/weft.hpp>\n")

    def test_the_c_header_is_c(self):
        output_of(COMPILERS[0], "-std=c99", "-Wall", "-Wpedantic", "-Werror", f"-I{INCLUDE}", "-fsyntax-only", "-xc", "-",
                  text="#include <weft/weft.h>\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--answer"]:
        print(*(answer_from_weft(int(step)) if step.isdigit() else answer_from_llvm(step) for step in sys.argv[2:]))
    else:
        unittest.main()
