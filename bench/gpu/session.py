"""A Tracebay session, with the methods of torch.profiler's."""

import ctypes
import sys


class Tracebay:
    def __init__(self, library: str) -> None:
        self.library = ctypes.CDLL(library)
        self.library.tracebay_last_error.restype = ctypes.c_char_p
        self.session = ctypes.c_uint64()

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self.library, f"tracebay_session_{function}")(*arguments) != 0:
            sys.exit(self.library.tracebay_last_error().decode())

    def start(self) -> None:
        self.call("create", None, ctypes.byref(self.session))
        self.call("start", self.session)

    def stop(self) -> None:
        self.call("stop", self.session)

    def export_chrome_trace(self, path: str) -> None:
        self.call("export", self.session, path.encode())
