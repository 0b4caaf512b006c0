"""Takes arrays, tables and tensors apart into plain data and builds them again, for `values`."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

Parts = tuple[Any, ...]  # the name of a builder, and its arguments
_SPARSE_FORMATS = ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")


def take_apart(value: Any) -> Parts | None:
    """None if it is not data."""
    if isinstance(value, np.ma.MaskedArray):
        return "masked", np.asarray(value.data), np.ma.getmaskarray(value)
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        items = tuple(array.ravel().tolist()) if array.dtype.hasobject else array.tobytes()
        kind = "scalar" if isinstance(value, np.generic) else type(value).__name__
        return "array", kind, array.dtype, array.shape, items
    if isinstance(value, np.dtype):
        fields = tuple((name, value[name]) for name in value.names or ())
        return "dtype", fields or value.subdtype or value.str
    if isinstance(value, np.poly1d):
        return "poly1d", value.coeffs
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(value):
        cells, is_array = value.tocoo(), isinstance(value, sparse.sparray)
        return "sparse", value.format, is_array, cells.data, cells.row, cells.col, value.shape
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return "torch", value.detach().to_dense().numpy(), value.requires_grad
    if (tf := sys.modules.get("tensorflow")) and isinstance(value, tf.Tensor | tf.Variable):
        is_variable = isinstance(value, tf.Variable)
        return ("tensorflow", value.numpy(), is_variable) if tf.executing_eagerly() else None
    if tf and isinstance(value, tf.RaggedTensor):
        return "ragged", value.values, value.row_splits
    return _of_pandas(value, pd) if (pd := sys.modules.get("pandas")) else None


def build(name: str, *parts: Any) -> Any:
    if name in _BUILDERS:
        return _BUILDERS[name](*parts)
    return _PANDAS_BUILDERS[name](import_module("pandas"), *parts)


def _of_pandas(value: Any, pd: Any) -> Parts | None:
    def cells(column: Any) -> Any:
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array

    match value:
        case pd.DataFrame():
            columns = tuple(cells(value.iloc[:, place]) for place in range(value.shape[1]))
            return "frame", columns, value.index, value.columns
        case pd.Series():
            return "series", cells(value), value.index, value.name
        case pd.RangeIndex():
            return "range", range(value.start, value.stop, value.step), value.name
        case pd.MultiIndex():
            return "levels", tuple(value.levels), tuple(value.codes), tuple(value.names)
        case pd.Index():
            step = value.freqstr if value.dtype.kind in "mM" else None
            return "index", cells(value), value.name, step
        case pd.Categorical():
            return "categories", value.codes, value.categories, value.ordered
        case pd.arrays.DatetimeArray() if value.tz:
            return "zoned", np.asarray(value.tz_convert(None)), _zone(value.tz)
        case pd.api.extensions.ExtensionArray():
            return "extension", tuple(value), str(value.dtype)
        case pd.Timestamp():
            return "timestamp", value.value, value.tz and _zone(value.tz)
        case pd.Timedelta():
            return "timedelta", value.value
        case pd.Period():
            return "period", value.ordinal, value.freqstr
        case pd.Interval():
            return "interval", value.left, value.right, value.closed
    return ("missing", value is pd.NA) if value is pd.NA or value is pd.NaT else None


def _array(kind: str, dtype: Any, shape: tuple[int, ...], items: Any) -> Any:
    if type(items) is bytes:  # NumPy refuses to make objects from bytes
        flat = np.frombuffer(items, dtype).copy() if items else np.zeros(shape, dtype)
    else:
        flat = np.fromiter(items, dtype, len(items))
    array = flat.reshape(shape)
    views = {"matrix": np.matrix, "recarray": np.recarray}
    return array[()] if kind == "scalar" else array.view(views.get(kind, np.ndarray))


def _dtype(description: Any) -> Any:
    has_fields = type(description) is tuple and type(description[0]) is tuple
    return np.dtype(list(description) if has_fields else description)


def _sparse(layout: str, is_array: bool, data: Any, rows: Any, columns: Any, shape: Any) -> Any:
    sparse = import_module("scipy.sparse")
    cells = (sparse.coo_array if is_array else sparse.coo_matrix)((data, (rows, columns)), shape)
    return cells.asformat(_SPARSE_FORMATS[_SPARSE_FORMATS.index(layout)])


def _tensorflow(array: Any, is_variable: bool) -> Any:
    tf = import_module("tensorflow")
    return tf.Variable(array) if is_variable else tf.constant(array)


def _frame(pd: Any, columns: tuple[Any, ...], index: Any, labels: Any) -> Any:
    series = {place: pd.Series(each, dtype=each.dtype) for place, each in enumerate(columns)}
    frame = pd.DataFrame(series, pd.RangeIndex(len(index)))
    return frame.set_axis(index, axis=0).set_axis(labels, axis=1)


def _index(pd: Any, cells: Any, name: Any, step: str | None) -> Any:
    index = pd.Index(cells, cells.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=step) if step else index


def _zone(zone: Any) -> str | int:
    """Its name, or its offset in seconds."""
    name = getattr(zone, "zone", None) or getattr(zone, "key", None)
    return name or int(zone.utcoffset(None).total_seconds()) or "UTC"


_BUILDERS: dict[str, Callable[..., Any]] = {
    "array": _array,
    "dtype": _dtype,
    "masked": lambda data, mask: np.ma.array(data, mask=mask),
    "poly1d": lambda coefficients: np.poly1d(np.asarray(coefficients)),
    "sparse": _sparse,
    "torch": lambda array, learns: import_module("torch").from_numpy(array).requires_grad_(learns),
    "tensorflow": _tensorflow,
    "ragged": lambda *parts: import_module("tensorflow").RaggedTensor.from_row_splits(*parts),
}
_PANDAS_BUILDERS: dict[str, Callable[..., Any]] = {
    "frame": _frame,
    "series": lambda pd, cells, index, name: pd.Series(cells, index, cells.dtype, name),
    "range": lambda pd, numbers, name: pd.RangeIndex(numbers, name=name),
    "levels": lambda pd, levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "index": _index,
    "categories": lambda pd, *parts: pd.Categorical.from_codes(*parts),
    "zoned": lambda pd, utc, zone: pd.array(utc).tz_localize("UTC").tz_convert(zone),
    "extension": lambda pd, items, dtype: pd.array(list(items), dtype),
    "timestamp": lambda pd, nanoseconds, zone: pd.Timestamp(nanoseconds, tz=zone),
    "timedelta": lambda pd, nanoseconds: pd.Timedelta(nanoseconds),
    "period": lambda pd, ordinal, step: pd.Period(ordinal=ordinal, freq=step),
    "interval": lambda pd, *parts: pd.Interval(*parts),
    "missing": lambda pd, is_na: pd.NA if is_na else pd.NaT,
}
