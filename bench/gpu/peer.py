"""What every PyTorch side shares: its settings, its device, its inputs and its clock. The other half is compare.js."""
import json
import sys
import time

import numpy as np
import torch

given = json.loads(sys.argv[1])
device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
torch.set_num_threads(given["threads"])


def read(name, kind=np.int32):
    return torch.from_numpy(np.fromfile(f"{given['prefix']}.{name}", kind))


def owners_of(offsets):
    """Each entry's row, from compressed rows."""
    return torch.repeat_interleave(offsets.diff().long())


def timed(work, arrays_of=lambda result: result):
    """`work` must bring its result back to main memory, which waits for the device."""
    torch.ones(1, device=device).cpu()
    times = []
    for _ in range(given["rounds"]):
        torch.manual_seed(0)
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    arrays = arrays_of(result)
    for name, array in arrays.items():
        array.detach().float().cpu().numpy().tofile(f"{given['prefix']}.out.{name}")
    label = torch.cuda.get_device_name() if device == "cuda" else device.upper()
    print(json.dumps({"device": label, "times": times, "names": list(arrays)}))
