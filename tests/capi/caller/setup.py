"""A package of someone else's, which the tests build against oraclecb."""

import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

import oraclecb

if sys.platform == "win32":
    quick, strict = ["/Od"], ["/Od", "/W3"]
else:
    quick, strict = ["-O0", "-g0"], ["-O0", "-std=c99", "-Wall", "-Werror"]
common = {"include_dirs": [oraclecb.get_include()], "extra_compile_args": quick}
setup(
    name="caller",
    ext_modules=[
        *cythonize(Extension("in_cython", ["in_cython.pyx"], **common), quiet=True),
        Extension("in_c", ["in_c.c"], **common | {"extra_compile_args": strict}),
    ],
)
