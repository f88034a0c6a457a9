# ruff: noqa: F821
import os
import sys
import tempfile

import lit.formats

config.name = "gradc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".txt", ".mlir", ".pbtxt"]
config.excludes = ["inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params.get("scratch") or tempfile.mkdtemp(prefix="gradc-lit-")
config.environment = dict(os.environ, GRADC_CACHE_MB="0", GRADC_VERIFY_EACH="1")
config.environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
