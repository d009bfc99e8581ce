"""A job of many ranks, made of copies of one process's recording."""

import struct
from pathlib import Path

FILE_HEADER_BYTES = 16
RECORD_HEADER = struct.Struct("<HHI")
PROCESS, DEVICE = 1, 3
PID_AT, RANK_AT, UUID_AT = 8, 80, 16


def bodies(data: bytes, wanted: int) -> list[int]:
    """Where the records of one type start, after their headers."""
    found, at = [], FILE_HEADER_BYTES
    while at < len(data):
        kind, fixed, tail = RECORD_HEADER.unpack_from(data, at)
        at += RECORD_HEADER.size
        found += [at] * (kind == wanted)
        at += fixed + tail
    return found


def replicate(recording: Path, job: Path, ranks: int) -> Path:
    """Each rank gets its own pid, GPU and folder, with links to the cubins and symbols."""
    (source,) = recording.glob("*.wtr")
    data = bytearray(source.read_bytes())
    process, devices = bodies(data, PROCESS)[0], bodies(data, DEVICE)
    for rank in range(ranks):
        struct.pack_into("<I", data, process + PID_AT, 1000 + rank)
        struct.pack_into("<II", data, process + RANK_AT, True, rank)
        for device in devices:
            struct.pack_into("<I", data, device + UUID_AT, rank)
        folder = job / f"run-{rank}"
        folder.mkdir(parents=True)
        (folder / source.name).write_bytes(data)
        for file in (*recording.glob("*.cubin"), *recording.glob("*.symbols")):
            (folder / file.name).symlink_to(file.resolve())
    return job
