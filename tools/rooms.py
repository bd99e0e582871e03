"""The folder rule: a room of src/ includes only rooms that come before it."""

import re
from pathlib import Path

# Rooms on one floor do not include each other.
FLOORS = [
    ["base"],
    ["host", "tensor"],
    ["wide"],
    ["ops"],
    ["program"],
    ["reference"],
    ["judge", "subject"],
    ["worker"],
    ["exam"],
    ["oracle", "fuzz", "bench", "explain"],
    ["study"],
    ["record"],
    ["fault"],
    ["report"],
    ["workflow"],
    ["mend"],
    ["cli"],
]
EXCEPTIONS = {("explain", "bench")}
# These know no process and no machine.
PURE = {"wide", "ops", "program", "reference", "judge"}
FLOOR_OF = {room: floor for floor, rooms in enumerate(FLOORS) for room in rooms}

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)', re.MULTILINE)


def may_include(room: str, other: str) -> bool:
    if other == "host" and room in PURE:
        return False
    return other == room or FLOOR_OF[other] < FLOOR_OF[room] or (room, other) in EXCEPTIONS


def violations(path: Path, text: str) -> list[str]:
    """What is wrong with a C++ file, whose path starts with src/."""
    room = path.parts[1]
    if room not in FLOOR_OF:
        return [f"{path}: src/{room} is not a room; add it to tools/rooms.py"]
    found = []
    for include in INCLUDE.finditer(text):
        bracket, name = include.groups()
        line = text.count("\n", 0, include.start()) + 1
        other = name.partition("/")[0]
        if other in FLOOR_OF and ".." not in name:
            if not may_include(room, other):
                found.append(f"{path}:{line}: {room} may not include {name}")
        elif bracket == '"':
            found.append(f"{path}:{line}: write {name} as ROOM/FILE")
    return found
