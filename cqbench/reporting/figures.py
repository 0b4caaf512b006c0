"""Saves Matplotlib figures in the reports' style, as files and as pictures in a section."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from cqbench.reporting.layout import Picture, one_line

# Applied over Matplotlib's defaults, so that no matplotlibrc can send a model's name through TeX.
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.08,
    "axes.edgecolor": "#c9ced6",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "ytick.left": False,
}
_IMAGE = Markup('<img src="data:image/png;base64,{}" alt="{}">')


@contextmanager
def figure_style() -> Iterator[None]:
    """Both draw and save a figure inside this."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def shortened(name: str, length: int) -> str:
    """Shorten a name in its middle, since the names of checkpoints differ at the end."""
    name, half = one_line(name), length // 2
    return name if len(name) <= length else f"{name[:half]}…{name[-half:]}"


def saved(figure: Figure, stem: str) -> dict[str, bytes]:
    """The content of STEM.png and STEM.pdf, the same on every run."""
    files = {}
    for form, metadata in (("png", None), ("pdf", {"CreationDate": None})):
        content = io.BytesIO()
        figure.savefig(content, format=form, dpi=150, metadata=metadata)
        figure.set_layout_engine("none")  # laying out is most of the work
        files[f"{stem}.{form}"] = content.getvalue()
    return files


def picture(figure: Figure, stem: str, caption: str) -> Picture:
    """The figure for a section. The report's folder gets it as STEM.png and STEM.pdf too."""
    files = saved(figure, stem)
    image = _IMAGE.format(base64.b64encode(files[f"{stem}.png"]).decode(), caption)
    return Picture(image, caption, files)
