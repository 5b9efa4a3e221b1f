"""The rate and latency of a running `docevent serve`, with one article in each request.

python benchmarks/endpoint.py ARTICLES [PORT [SECONDS]]
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import cycle

import numpy as np

import docevent

CLIENTS = (1, 16)


def latencies(bodies, port, until):
    connection, times = HTTPConnection("127.0.0.1", port), []
    while (start := time.perf_counter()) < until:
        connection.request("POST", "/predict", next(bodies), {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        times.append(time.perf_counter() - start)
    return times


def main(source, port=8000, duration=20):
    requests = [json.dumps({"documents": [each.text]}).encode() for each in docevent.read(source)]
    for clients in CLIENTS:
        bodies, start = cycle(requests), time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            work = (bodies, int(port), start + float(duration))
            runs = [pool.submit(latencies, *work) for _ in range(clients)]
        times = [each for run in runs for each in run.result()]
        rate = len(times) / (time.perf_counter() - start)
        median, slow = 1000 * np.percentile(times, [50, 95])
        print(f"{clients} at once: {rate:.1f} a second; median {median:.0f} ms, p95 {slow:.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
