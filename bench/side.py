"""The twin of side.js, for peers."""
import json
import re
import sys
import time
from pathlib import Path

given = json.loads(sys.argv[1])


def timed(work, more=lambda result: {}):
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(json.dumps({"seconds": seconds, "peakMB": round(peak / 1024), **more(result)}))
    return result
