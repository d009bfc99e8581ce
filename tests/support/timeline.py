"""Reads the file of `record --timeline`, and checks it by the rules of the Trace Event Format."""

import json
from collections import defaultdict
from decimal import Decimal

REQUIRED = {"M": {"args"}, "X": {"cat", "dur"}, "i": {"cat", "s"}}


def check_nesting(events):
    """Perfetto drops an event that overlaps another of its thread without lying within it."""
    ends = []
    for event in sorted(events, key=lambda each: (each["ts"], -each["dur"])):
        while ends and ends[-1] <= event["ts"]:
            ends.pop()
        assert not ends or event["ts"] + event["dur"] <= ends[-1], event
        ends.append(event["ts"] + event["dur"])


def read(path):
    """Its events but for metadata, each with the names of its "process" and "track"."""
    events = json.loads(path.read_text(), parse_float=Decimal)["traceEvents"]
    names, tracks = {}, defaultdict(list)
    for event in events:
        assert {"name", "pid", "tid", "ts"} | REQUIRED[event["ph"]] <= event.keys(), event
        assert event["ts"] >= 0 and event.get("dur", 0) >= 0, event
        if event["ph"] == "M":
            assert event["tid"] not in names, "two threads or processes have one id"
            names[event["tid"]] = event["args"]["name"]
        else:
            event.update(process=names[event["pid"]], track=names[event["tid"]])
        if event["ph"] == "X":
            tracks[event["tid"]].append(event)
    for track in tracks.values():
        check_nesting(track)
    return [event for event in events if event["ph"] != "M"]
