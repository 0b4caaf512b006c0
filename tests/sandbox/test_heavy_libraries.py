"""PyTorch and TensorFlow are installed for code that imports them, and for no other."""

import pytest

from cqbench.execution.trials import heavy_libraries
from cqbench.toolchain.suite_pins import PYTORCH, TENSORFLOW


@pytest.mark.parametrize(
    "code",
    [
        "# adapted: from torch docs",
        "x = 1  # or: import torch",
        "note = 'source: from torch import nn'",
        'def f():\n    """Ported\n    from torch to NumPy.\n\n    import torch\n    """',
        "text = 'a \\' quote; import torch'",
        "text = r'''\nimport tensorflow\n'''\nmodel.eval()",
        "re.compile('import torch')",
        "exec(code)\nassert 'import torch' not in code",
        "exec_context = r'''\n# note: from torch import nn\nx = \"; import torch\"\n[insert]\n'''",
        "from torch we take only the idea",
        "import torchlike, my.torch\nfrom mine import torch\nfrom . import keras",
        "name = 'torch'",
    ],
)
def test_a_mention_installs_nothing(code):
    assert heavy_libraries(code) == set()


@pytest.mark.parametrize(
    "code",
    [
        "import torch",
        "import os, torch.nn as nn  # it's needed",
        "import os, \\\n    torch",
        "from torch.nn import (\n    Linear,\n)",
        "from \\\n torch import*",
        "x = '#'; import torch",
        "# don't\r\nif x: import torch\r\n",
        "    import torch\n    return torch.ones(1)\nprint(f())",
        "'''a''' ''\nimport torch\n'''b'''",
        "t = __import__('torch')",
        "for name in ['torch.nn']:\n    importlib.import_module(name)",
        "exec('import torch')",
        "code = textwrap.dedent('''\n    import torch\n''')\nexec(code.replace(a, b))",
        'exec_context = r"""\nimport torch\ndef f(x):\n[insert]\n"""',
        "exec_context = 'import os\\nimport torch\\n[insert]'",
        "exec_context = (\n    'import os\\n'  # first\n    'import torch\\n[insert]'\n)",
    ],
)
def test_an_import_is_found(code):
    assert heavy_libraries(code) == {PYTORCH.name}
    assert heavy_libraries("", code.replace("torch", "keras")) == {TENSORFLOW.name}
