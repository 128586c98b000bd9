"""C, and the languages that are linked as it is."""

from sayso.languages.base import Language

NATIVE = (".so", ".dylib", ".pyd", ".a", ".o", ".node", ".wasm")
_FAULT = "if (sizeof({}) > 1) __builtin_trap();"
_NO_GRAMMAR = {"objc": (".m",), "cython": (".pyx", ".pxd"), "zig": (".zig",), "fortran": (".f90",)}

FAMILY = (
    Language(
        "c",
        ".c",
        test_files=r"test_.*\.(c|cc|cpp)",
        manifests=("CMakeLists.txt",),
        outputs=NATIVE,
        fault=_FAULT,
        programs=("cc",),
    ),
    Language("cpp", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", outputs=NATIVE, fault=_FAULT),
    *(
        Language(name, *suffixes, grammars=((None, suffixes),), outputs=NATIVE)
        for name, suffixes in _NO_GRAMMAR.items()
    ),
)
