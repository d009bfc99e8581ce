"""The timed loop of the benchmark's programs."""

import time


def loop(step, seconds):
    """Calls step for so long, and says about once a second how far it has come."""
    start, rounds, elapsed, told = time.perf_counter(), 0, 0, 0
    print("0 rounds in 0 s", flush=True)
    while elapsed < seconds:
        step()
        rounds += 1
        elapsed = time.perf_counter() - start
        if int(elapsed) > told or elapsed >= seconds:
            print(f"{rounds} rounds in {elapsed:.6f} s", flush=True)
            told = int(elapsed)
