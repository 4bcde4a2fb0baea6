"""A package of someone else's, which the tests build against oraclecb."""

from Cython.Build import cythonize
from setuptools import Extension, setup

import oraclecb

common = {"include_dirs": [oraclecb.get_include()], "extra_compile_args": ["-O0", "-g0"]}
strict = ["-O0", "-std=c99", "-Wall", "-Werror"]
setup(
    name="caller",
    ext_modules=[
        *cythonize(Extension("in_cython", ["in_cython.pyx"], **common), quiet=True),
        Extension("in_c", ["in_c.c"], **common | {"extra_compile_args": strict}),
    ],
)
