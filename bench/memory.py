"""Peak memory of the server and of the plain recipe, and how soon the server answers."""

import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

CLIENTS = 4
PLAIN = "import sys; from bench.plain import PlainRecipe; PlainRecipe(20).scores(sys.argv[1:])"


def compare_memory(model: Path, photos: list[Path]) -> None:
    print(f"\nPeak resident memory, all processes together, on {len(photos)} small and 12 MP photos")
    started = time.perf_counter()
    command = [sys.executable, "-m", "tagwell.cli", "serve", "--port", "0", "--model", str(model)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            address = next(line for line in server.stderr if "http://" in line).split()[-1]

            def predict(photo: Path) -> None:
                urllib.request.urlopen(f"{address}/predict", photo.read_bytes()).close()

            predict(photos[0])
            seconds = time.perf_counter() - started
            with ThreadPoolExecutor(CLIENTS) as clients:
                answers = [clients.submit(predict, photo) for photo in photos]
                peak = _peak_megabytes(server.pid, lambda: all(answer.done() for answer in answers))
            for answer in answers:
                answer.result()
        finally:
            server.terminate()
    print(f"  tagwell serve, {CLIENTS} clients: {peak} MB. First answer {seconds:.1f} s after starting")
    plain = subprocess.Popen([sys.executable, "-c", PLAIN, *photos[-10:]])
    print(f"  plain recipe, with no server: {_peak_megabytes(plain.pid, lambda: plain.poll() is not None)} MB")


def _peak_megabytes(pid: int, is_done: Callable[[], bool]) -> int:
    parent = psutil.Process(pid)
    processes, peak = [parent, *parent.children(recursive=True)], 0
    while not is_done():
        peak = max(peak, sum(process.memory_info().rss for process in processes))
        time.sleep(0.01)
    return peak >> 20
