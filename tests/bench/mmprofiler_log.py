"""Makes an MMProfiler log of a text trace's calls, as an input for the importer."""
import struct

# About as long as the names of .NET's methods are.
NAME_CHARACTERS = 40
RECORD = struct.Struct("<Bidiq")
TYPES = {b"enter": 1, b"leave": 2}


def convert(text_path: str, log_path: str) -> None:
    methods: dict[bytes, tuple[int, bytes]] = {}
    with open(text_path, "rb") as text, open(log_path, "wb") as log:
        for sequence, line in enumerate(text):
            fields = line.split(b" ", 3)
            if len(fields) < 4 or fields[2] not in TYPES:
                continue
            time_ns, thread, keyword, label = fields
            if label not in methods:
                name = label.decode().strip()[:NAME_CHARACTERS].encode("utf-16-le")
                methods[label] = len(methods) + 1, 2 * (struct.pack("<i", len(name) // 2) + name)
            method, names = methods[label]
            seconds = int(time_ns) / 1e9
            log.write(RECORD.pack(TYPES[keyword], sequence, seconds, int(thread), method))
            if keyword == b"enter":
                log.write(names)
