"""Feeds Tracebay's backends into stock `torch.profiler`.

tracebay.torch.enable()
with torch.profiler.profile() as profile:
    ...
print(profile.key_averages().table())
"""

import ctypes
import threading
import warnings

from .. import _session
from .._library import Error, SessionOptions, decode
from .._session import Backends, Config

try:
    from . import _build, _devices
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError("tracebay.torch needs PyTorch", name="torch") from None

__all__ = ["disable", "enable"]

_lock = threading.Lock()
_bridge: ctypes.CDLL | None = None
# Never started. It holds the hooks that must be in place before a vendor's runtime starts.
_prepared: _session.Session | None = None


def _without(selected: str | None, driven: list[str]) -> str | None:
    """A selection of backends, less those that PyTorch drives."""
    installed = {backend.name for backend in _session.backends()} if driven else set()
    driven = [name for name in driven if name in installed]
    if not driven:
        return selected
    # Removals alone apply to what the environment or the configuration selects.
    words = [word.strip().lower() for word in (selected or "").split(",") if word.strip()]
    for name in driven:
        if name in words:
            warnings.warn(
                f"tracebay: {name} is left out, since PyTorch's own profiler traces it and the "
                "two would take each other's records",
                RuntimeWarning,
                stacklevel=3,
            )
    return ",".join(words + [f"-{name}" for name in driven])


def _configure(bridge: ctypes.CDLL, options: SessionOptions | None, driven: list[str]) -> None:
    bridge.tracebay_torch_configure.restype = ctypes.c_char_p
    failure = bridge.tracebay_torch_configure(
        ctypes.byref(options) if options else None,
        ",".join(driven).encode(),
        _devices.first_free_device(),
    )
    if failure:
        raise Error(f"cannot set up the PyTorch bridge: {decode(failure)}")


def enable(*, backends: Backends = None, config: Config = None) -> None:
    """Adds the selected backends to every later profile that asks for device activity.

    Call it before the vendor's runtime starts, and after importing any package that adds a device
    to PyTorch. The first call for a PyTorch build compiles the bridge. A later call replaces the
    settings, which are those of `tracebay.profile`.

    Raises:
        tracebay.Error: A setting is wrong, this PyTorch is not supported, or compiling failed.
    """
    global _bridge, _prepared
    with _lock:
        _build.require_supported_torch()
        driven = _devices.driven_by_pytorch()
        selected = _without(_session.selection(backends), [*driven, "pytorch"])
        options = _session.session_options(selected, config, None)
        prepared = _session.Session(options)
        _bridge = _bridge or _build.load_bridge()
        _configure(_bridge, options, driven)
        _devices.offer_to_profiler()
        _prepared = prepared


def disable() -> None:
    """Later profiles are PyTorch's alone. One that is running carries on as it began."""
    global _prepared
    with _lock:
        if _bridge:
            _configure(_bridge, None, [])
        _devices.withdraw_from_profiler()
        _prepared = None
