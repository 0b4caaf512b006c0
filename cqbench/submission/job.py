"""The job on the cluster: unpacks the parcel, runs its command, and packs what goes back.

The node may have only Ray and Python, so nothing else is imported here.
"""

import json
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path
from zipfile import ZipFile

from cqbench.core.errors import CqbenchError
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import tell
from cqbench.toolchain.shipping import provide_libraries

# Names in the parcel, and in the reply.
ARGUMENTS, STORE_FOLDER, OUTPUT, REMOVED = "arguments.json", "store", "output.txt", "removed.txt"
PIECE = "cqbench-parcel-"
# Ray's dashboard cuts off any download after five minutes, and cannot resume one.
REPLY_PIECE_BYTES = 16 << 20


def reply_name(job_id: str, piece: int) -> str:
    return f"{job_id}.zip" + (f".{piece}" if piece else "")


def run(job_id: str) -> int:
    provide_libraries()
    with Scratch() as folder:
        _unpack(folder)
        before = _store_files(folder)
        arguments = json.loads((folder / ARGUMENTS).read_bytes())
        # Ray signals every process of a job that is stopped. This one stays to save its progress.
        signal.signal(signal.SIGTERM, lambda *_: None)
        with (folder / OUTPUT).open("wb") as output:
            command = [sys.executable, "-P", "-m", "cqbench", *arguments]
            status = subprocess.run(command, cwd=folder, stdout=output, check=False).returncode
        changed = [file for file, _ in _store_files(folder) - before]
        removed = (
            file.relative_to(folder / STORE_FOLDER) for file, _ in before if not file.exists()
        )
        (folder / REMOVED).write_text("".join(f"{name}\n" for name in removed), "utf-8")
        # The log folder is the one place from which Ray's API serves files.
        logs = Path("/proc/self/fd/1").resolve().parent
        write_reply(job_id, folder, [folder / OUTPUT, folder / REMOVED, *changed], logs)
    return status if status >= 0 else 1


def write_reply(job_id: str, folder: Path, files: list[Path], logs: Path) -> None:
    """A zip file in pieces. The last is known by being short, so it may be empty."""
    with (folder / "reply.zip").open("w+b") as whole:
        with ZipFile(whole, "w") as reply:
            for file in files:
                reply.write(file, file.relative_to(folder))
        whole.seek(0)
        for number in count():
            piece = whole.read(REPLY_PIECE_BYTES)
            (logs / reply_name(job_id, number)).write_bytes(piece)
            if len(piece) < REPLY_PIECE_BYTES:
                return


def _unpack(folder: Path) -> None:
    pieces = {piece.name: piece for entry in sys.path for piece in Path(entry).glob(f"{PIECE}*")}
    with (folder / "parcel.zip").open("w+b") as whole:
        for name in sorted(pieces):
            with pieces[name].open("rb") as piece:
                shutil.copyfileobj(piece, whole)
        with ZipFile(whole) as parcel:
            parcel.extractall(folder)


def _store_files(folder: Path) -> set[tuple[Path, int]]:
    files = filter(Path.is_file, (folder / STORE_FOLDER).rglob("*"))
    return {(file, file.stat().st_mtime_ns) for file in files}


if __name__ == "__main__":
    try:
        sys.exit(run(sys.argv[1]))
    except (CqbenchError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
