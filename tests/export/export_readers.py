"""Reads each export back, through a program of others wherever there is one."""
import ast
import contextlib
import json
import re
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness import outside

HERE = Path(__file__).resolve().parent


@dataclass
class Reading:
    """What a format has no place for stays empty. Counters are by function name."""
    self_ns: Counter = field(default_factory=Counter)
    total_ns: Counter = field(default_factory=Counter)
    calls: Counter = field(default_factory=Counter)
    slices: list = field(default_factory=list)  # name, depth, start, duration, arguments
    threads: list = field(default_factory=list)  # process and thread name
    numbers: list = field(default_factory=list)  # pid and tid
    places: dict = field(default_factory=dict)  # "file:line"
    marks: list = field(default_factory=list)  # thread name, time, label, value
    stretches: list = field(default_factory=list)  # thread name, start, end, label
    notes: str = ""

    def add_slice(self, name, parent, depth, start_ns, duration_ns, arguments):
        self.slices.append((name, depth, start_ns, duration_ns, arguments))
        self.calls[name] += 1
        busy_ns = duration_ns - arguments.get("gap_ns", 0)
        self.self_ns[name] += busy_ns
        if parent is not None:
            self.self_ns[parent] -= busy_ns


def read_json(path):
    assert b"</" not in path.read_bytes()
    return json.loads(path.read_bytes().decode())


def chrome(workspace, path):
    node = outside.node("@paulirish/trace_engine")
    reading = Reading(notes=" ".join(read_json(path)["otherData"]["notes"]))
    for thread in json.loads(workspace.run(node, HERE / "read_chrome.mjs", path).stdout):
        reading.threads.append((thread["process"]["args"]["name"], thread["name"]))
        reading.numbers.append((thread["pid"], thread["tid"]))
        reading.stretches += [
            (thread["name"], round(start * 1000), round(end * 1000), name)
            for start, end, name in thread["stretches"]]
        stack = [None]
        for event in thread["events"]:
            name, depth, arguments = event["name"], event["depth"], event["args"]
            at_ns = round(event["ts"] * 1000)
            if event["ph"] == "I":
                reading.marks.append((thread["name"], at_ns, name, arguments.get("value")))
                continue
            reading.places[name] = arguments.pop("source", None)
            stack[depth + 1:] = [name]
            reading.add_slice(name, stack[depth], depth, at_ns, round(event["dur"] * 1000),
                              arguments)
    return reading


def parse_protoc(text):
    """protoc's text as dicts, in which the repeated fields are lists."""
    stack = [{}]
    for line in map(str.strip, text.splitlines()):
        if line == "}":
            stack.pop()
            continue
        key, _, value = line.partition(" ")
        assert not key[0].isdigit(), f"an unknown field: {line}"
        if value == "{":
            message = {}
            if key in ("packet", "debug_annotations"):
                stack[-1].setdefault(key, []).append(message)
            else:
                stack[-1][key] = message
            stack.append(message)
        else:
            stack[-1][key[:-1]] = (ast.literal_eval("b" + value).decode() if value[0] == '"'
                                   else int(value))
    return stack[0]


def perfetto(workspace, path):
    with path.open("rb") as file:
        text = workspace.run(outside.program("protoc"), "--decode=Trace", "-I", HERE,
                             "perfetto.proto", stdin=file).stdout
    packets = parse_protoc(text)["packet"]
    assert packets[0]["sequence_flags"] == 1, "interned data needs a cleared state"
    reading, names, places, processes, threads, stacks = Reading(), {}, {}, {}, {}, {}
    parents = {}
    for packet in packets:
        assert packet["trusted_packet_sequence_id"] == 1
        track, interned = packet.get("track_descriptor", {}), packet.get("interned_data", {})
        if process := track.get("process"):
            assert process["pid"] not in processes
            processes[process["pid"]] = process["process_name"]
        if thread := track.get("thread"):
            threads[track["uuid"]], stacks[track["uuid"]] = thread["thread_name"], [(None, 0)]
            reading.threads.append((processes[thread["pid"]], thread["thread_name"]))
            reading.numbers.append((thread["pid"], thread["tid"]))
        if "parent_uuid" in track:
            parents[track["uuid"]] = threads[track["parent_uuid"]]
        if name := interned.get("event_names"):
            names[name["iid"]] = name["name"]
        if place := interned.get("source_locations"):
            places[place["iid"]] = f"{place['file_name']}:{place['line_number']}"
        if not (event := packet.get("track_event")):
            continue
        at_ns, uuid = packet["timestamp"], event["track_uuid"]
        arguments = {note["name"]: note.get("int_value", note.get("string_value"))
                     for note in event.get("debug_annotations", [])}
        if uuid in parents and event["type"] == 1:
            begun = at_ns, event["name"]
        elif uuid in parents:
            reading.stretches.append((parents[uuid], begun[0], at_ns, begun[1]))
        elif event["type"] == 1:
            stacks[uuid].append((names[event["name_iid"]], at_ns))
            reading.places[stacks[uuid][-1][0]] = places.get(event.get("source_location_iid"))
        elif event["type"] == 2:
            name, start_ns = stacks[uuid].pop()
            reading.add_slice(name, stacks[uuid][-1][0], len(stacks[uuid]) - 1, start_ns,
                              at_ns - start_ns, arguments)
        elif uuid in threads:
            reading.marks.append((threads[uuid], at_ns, event["name"], arguments.get("value")))
        else:
            reading.notes += event["name"]
    assert all(len(stack) == 1 for stack in stacks.values())
    return reading


@contextlib.contextmanager
def firefox_session(workspace, path):
    """Its "load" gives the daemon half a second to start, so the daemon is started here."""
    package = "@firefox-devtools/profiler-cli"
    command = [outside.node(package), outside.NODE_MODULES / package / "dist/profiler-cli.js"]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        env = {"PROFILER_CLI_SESSION_DIR": folder}

        def ask(subject, thread):
            while True:
                result = workspace.run(*command, "thread", subject, "--thread", f"t-{thread}",
                                       "--session", "test", "--json", "--limit", "0", env=env,
                                       status=None)
                if result.returncode == 0:
                    return json.loads(result.stdout)
                is_starting = re.search("loading|not running|not found", result.stderr, re.I)
                assert is_starting and time.monotonic() < deadline, result.stdout + result.stderr
                assert daemon.poll() is None, daemon.stderr.read()

        with workspace.started(*command, "--daemon", path, "--session", "test", env=env) as daemon:
            deadline = time.monotonic() + 60
            while not (Path(folder) / "test.json").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            yield ask


def firefox(workspace, path):
    """The times and the number of markers are as the profiler's own loader has them."""
    profile = read_json(path)
    reading = Reading(notes=" ".join(note["value"]
                                     for note in profile["meta"]["extra"][0]["entries"]))
    with firefox_session(workspace, path) as ask:
        for index, thread in enumerate(profile["threads"]):
            for function in ask("functions", index)["functions"]:
                reading.self_ns[function["name"]] += round(function["selfSamples"] * 1e6)
                reading.total_ns[function["name"]] += round(function["totalSamples"] * 1e6)
            if marks := thread["markers"]["length"]:
                assert ask("markers", index)["totalMarkerCount"] == marks

    for thread in profile["threads"]:
        for table in thread.values():
            if isinstance(table, dict):
                assert {len(column) for column in table.values()
                        if isinstance(column, list)} == {table["length"]}
        assert thread["samples"]["time"] == sorted(thread["samples"]["time"])
        strings, functions, markers = thread["stringArray"], thread["funcTable"], thread["markers"]
        reading.threads.append((thread["processName"], thread["name"]))
        reading.numbers.append((int(thread["pid"]), thread["tid"]))
        for name, file, line in zip(*map(functions.get, ("name", "fileName", "lineNumber"))):
            reading.places[strings[name]] = None if file is None else f"{strings[file]}:{line}"
        for name, at_ms, end_ms, phase, data in zip(*map(markers.get, (
                "name", "startTime", "endTime", "phase", "data"))):
            head = thread["name"], round(at_ms * 1e6)
            if phase == 1:
                reading.stretches.append((*head, round(end_ms * 1e6), strings[name]))
            else:
                reading.marks.append((*head, strings[name], data.get("value")))
    return reading


def speedscope(workspace, path):
    workspace.run(outside.node("speedscope", "ajv"), HERE / "check_speedscope.mjs", path)
    file = read_json(path)
    frames = file["shared"]["frames"]
    reading = Reading(notes=file["name"], places={
        frame["name"]: f"{frame.get('file')}:{frame.get('line')}" for frame in frames})
    for profile in file["profiles"]:
        thread, process = re.fullmatch(r"(.*) \[\d+\] of (.*)", profile["name"], re.S).groups()
        reading.threads.append((process, thread))
        times = [profile["startValue"], *(event["at"] for event in profile["events"]),
                 profile["endValue"]]
        assert times == sorted(times)
        stack = [(None, 0)]
        for event in profile["events"]:
            name = frames[event["frame"]]["name"]
            if event["type"] == "O":
                stack.append((name, event["at"]))
            else:
                opened, start_ns = stack.pop()
                assert opened == name
                reading.add_slice(name, stack[-1][0], len(stack) - 1, start_ns,
                                  event["at"] - start_ns, {})
        assert len(stack) == 1
    return reading


def folded(workspace, path):
    reading = Reading()
    lines = [re.fullmatch(r"(.+) (\d+)", line).groups()
             for line in path.read_bytes().decode().splitlines()]
    assert len(dict(lines)) == len(lines), "a path stands twice"
    for stack, count in lines:
        assert not re.search(r" [\d.]+$", stack), "it reads as a differential line"
        reading.self_ns[stack.split(";")[-1]] += int(count)
        reading.total_ns.update(dict.fromkeys(stack.split(";"), int(count)))
    return reading


def pprof(workspace, path):
    def report(*options):
        return workspace.run(outside.program("go"), "tool", "pprof", "-nodefraction=0", *options,
                             path).stdout

    def rows(*options):
        # A name may run over several lines, up to the next row's figures.
        parts = re.split(r"\n *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  ",
                         report("-top", "-nodecount=0", *options).removesuffix("\n"))
        return zip(parts[3::3], map(int, parts[1::3]), map(int, parts[2::3]))

    reading = Reading(notes=report("-comments"))
    for name, self_ns, total_ns in rows("-unit=ns"):
        reading.self_ns[name], reading.total_ns[name] = self_ns, total_ns
    reading.calls.update({name: calls for name, calls, _ in rows("-sample_index=calls")})
    raw = report("-raw")
    reading.threads = list(set(re.findall(r"process:\[(.*?)\] thread:\[(.*?)\]", raw, re.S)))
    reading.places = dict(re.findall(r"\d+: 0x\w+ M=\d+ (\w+) (\S+?:\d+)", raw))
    return reading


def callgrind(workspace, path):
    def annotate(*options):
        result = workspace.run(outside.program("callgrind_annotate"), "--threshold=100",
                               "--auto=no", "--show-percs=no", *options, path)
        assert result.stderr == ""
        return result.stdout

    def number(text):
        return int(text.replace(",", ""))

    def times(text):
        found = re.findall(r"^ *([\d,]+)  [^:\n]+:(.*?)(?: \[[^]\n]*\])?$", text, re.M)
        return Counter({name: number(cost) for cost, name in found if name != "[threads]"})

    reading = Reading(self_ns=times(annotate()), total_ns=times(annotate("--inclusive=yes")),
                      notes=annotate())
    assert number(re.search(r"([\d,]+) +PROGRAM TOTALS", reading.notes)[1]) == sum(
        reading.self_ns.values())
    for name, calls in re.findall(r">   [^:\n]+:(.*) \(([\d,]+)x\)", annotate("--tree=calling")):
        reading.calls[name] += number(calls)
    return reading


def dot(workspace, path):
    """Names are the text that Graphviz draws."""
    result = workspace.run(outside.program("dot"), "-Tjson", path)
    assert result.stderr == ""
    graph = json.loads(result.stdout)
    reading = Reading(notes=graph["label"])
    for node in graph.get("objects", []):
        name = next(step["text"] for step in node["_ldraw_"] if step["op"] == "T")
        for column in ("self_ns", "total_ns", "calls"):
            getattr(reading, column)[name] += int(node[column])
        reading.places[name] = node["tooltip"].rpartition(" at ")[2]
    return reading


READERS = {reader.__name__: reader
           for reader in (chrome, perfetto, firefox, speedscope, folded, pprof, callgrind, dot)}
