"""Peak memory of the server and of the plain recipe, and how soon the server answers."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

from bench.servers import peak_megabytes, tagwell_server

CLIENTS = 4
PLAIN = "import sys; from bench.plain import PlainRecipe; PlainRecipe(20).scores(sys.argv[1:])"


def compare_memory(model: Path, photos: list[Path]) -> None:
    print(f"\nPeak resident memory, all processes together, on {len(photos)} small and 12 MP photos")
    started = time.perf_counter()
    with tagwell_server("--model", str(model)) as (address, pid), ThreadPoolExecutor(CLIENTS) as clients:

        def predict(photo: Path) -> None:
            urlopen(f"{address}/predict", photo.read_bytes()).close()

        predict(photos[0])
        seconds = time.perf_counter() - started
        answers = [clients.submit(predict, photo) for photo in photos]
        peak = peak_megabytes(pid, lambda: all(answer.done() for answer in answers))
        for answer in answers:
            answer.result()
    print(f"  tagwell serve, {CLIENTS} clients: {peak} MB. First answer {seconds:.1f} s after starting")
    plain = subprocess.Popen([sys.executable, "-c", PLAIN, *photos[-10:]])
    print(f"  plain recipe, with no server: {peak_megabytes(plain.pid, lambda: plain.poll() is not None)} MB")
