"""How large an input may be. The readers refuse anything beyond, before it fills the memory."""

from cqbench.core.errors import InputError
from cqbench.core.locations import Location

ROW_BYTES = 64 << 20
ARRAY_BYTES = 512 << 20  # a JSON array is parsed whole
ROWS = 20_000_000  # in one file, and samples in one command
SAMPLES_A_TASK = 20_000
MODELS = 500
# A compressed file may expand to `ROW_BYTES`, and beyond that to this many times its own size.
EXPANSION = 300


def require_size(file: Location, rows: int, expanded: int, compressed: int) -> None:
    if expanded > ROW_BYTES + EXPANSION * compressed:
        raise InputError(
            f"{file} expands to over {EXPANSION} times its size, which is the limit. If it is what "
            "you meant, save it without compression."
        )
    if rows > ROWS:
        raise InputError(f"{file} has over {ROWS:,} rows, which is the limit. Split it.")


def require_text_size(file: Location) -> None:
    """Counting lines is far quicker than parsing them, so the refusal comes at once."""
    lines = expanded = 0
    size = file.size()
    if file.stored_compression() or size > 2 * ROWS:
        with file.open() as stream:
            while block := stream.read(1 << 20):
                lines, expanded = lines + block.count(b"\n"), expanded + len(block)
                require_size(file, lines, expanded, size)


def too_large(place: object, limit: int, remedy: str) -> InputError:
    return InputError(f"{place} is over {limit >> 20} MiB long, which is the limit. {remedy}")
