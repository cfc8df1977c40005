"""Launches from all sorts of frames, and prints the stack that Python itself sees at each."""

import asyncio
import gc
import json
import sys
import threading

from support.puppet import Puppet, now

p = Puppet()
p.work("first")
stacks = {}
emit = p.host.emit


def emit_and_note(*arguments):
    frame, frames = sys._getframe(1), []
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append(f"{code.co_filename}({frame.f_lineno}): {name}")
        frame = frame.f_back
    stacks[len(stacks) + 100] = frames
    return emit(*arguments)


class Host:
    emit = staticmethod(emit_and_note)
    intern = p.host.intern


def launch():
    p.launch(len(stacks) + 100, now())


def generator():
    yield launch()


async def coroutine():
    await asyncio.sleep(0)
    launch()


class Größe:
    def __init__(self):
        launch()


def churn():
    while not done:
        compile("[x for x in range(9)]", "churn", "eval")
        gc.collect(0)


p.host, done = Host, False
other = threading.Thread(target=churn)
other.start()
for number in range(20):
    list(generator())
    asyncio.run(coroutine())
    Größe()
    exec(compile("\n" * number + "launch()", f"made 😀 {number}", "exec"))
done = True
other.join()
print(json.dumps(stacks))
