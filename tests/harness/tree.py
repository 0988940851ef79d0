"""Reads a call tree as tests write it: a name and a count on each line, children indented."""
import textwrap


def paths_of(tree):
    """The same as Database.paths gives. A path that stands twice is summed."""
    paths = {}
    stack = []
    for line in textwrap.dedent(tree).strip().splitlines():
        name, calls = line.split()
        stack[(len(line) - len(line.lstrip())) // 2:] = [name]
        path = ";".join(stack)
        paths[path] = paths.get(path, 0) + int(calls)
    return paths
