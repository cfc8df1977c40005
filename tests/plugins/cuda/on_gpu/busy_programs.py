"""Programs that keep a GPU busy and check every result, while sessions come and go."""

import http.server
import json
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import torch


class Counter:
    """Counts on the device, in a stream of its own, and knows what the count must be."""

    def __init__(self):
        torch.cuda.set_stream(torch.cuda.Stream())
        self.value = torch.zeros(1, dtype=torch.int64, device="cuda")
        self.ballast = torch.eye(512, device="cuda")
        self.expected = 0
        self.launch(1)
        self.check()

    def _add(self):
        self.ballast.mul_(1)
        self.value.add_(1)

    def launch(self, count):
        for _ in range(count):
            self._add()
        self.expected += count

    def capture(self, count, pause=0.0):
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(capture_error_mode="thread_local")
        for _ in range(count):
            self._add()
            time.sleep(pause)
        graph.capture_end()
        return graph, count

    def replay(self, captured):
        captured[0].replay()
        self.expected += captured[1]

    def check(self):
        assert self.value.item() == self.expected


# Each of these is one thread's work. It yields whenever it has checked a result.


def launches():
    counter = Counter()
    while True:
        counter.launch(25)
        yield counter.check()


def replays():
    counter = Counter()
    graph = counter.capture(25)
    while True:
        for _ in range(4):
            counter.replay(graph)
        yield counter.check()


def captures():
    """It is inside a capture nearly all of the time."""
    counter = Counter()
    while True:
        counter.replay(counter.capture(10, pause=0.002))
        yield counter.check()


def requests():
    """Serves GPT-2 on loopback, from a thread for each request, to three clients."""
    import transformers

    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=4)).cuda().eval()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            prompt = torch.tensor([[int(self.path[1:]), 2, 3]], device="cuda")
            with torch.inference_mode():
                answer = model(prompt).logits[0, -1, :64].tolist()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(token):
        with opener.open(f"http://127.0.0.1:{server.server_port}/{token}") as response:
            return json.load(response)

    first = [ask(token) for token in range(3)]
    with ThreadPoolExecutor(3) as clients:
        while True:
            assert list(clients.map(ask, range(3))) == first
            yield


def run_beside(programs, action):
    """Runs `action` while a thread runs each program. Raises what any of them raised."""
    ready, done = threading.Barrier(len(programs) + 1, timeout=120), threading.Event()
    one_at_a_time = threading.Lock()

    def run(program):
        with one_at_a_time:
            steps = program()
            next(steps)
        ready.wait()
        while not done.is_set():
            next(steps)
        next(steps)

    with ThreadPoolExecutor(len(programs)) as pool:
        running = [pool.submit(run, program) for program in programs]
        try:
            ready.wait()
            action()
        finally:
            done.set()
            for future in running:
                future.result()
