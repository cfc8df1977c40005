"""Meson names each library that is missing."""

import pytest
from support.product import SOURCE

pytestmark = pytest.mark.unsanitized


def test_all_that_is_missing_is_named_with_its_package(tracebay):
    headers = tracebay.folder / "include"
    headers.mkdir()
    for name in "fmt", "spdlog":
        (headers / name).symlink_to(f"/usr/include/{name}")
    env = {"CPPFLAGS": f"-nostdinc -isystem {headers}", "PKG_CONFIG_LIBDIR": headers}
    output = tracebay.execute("meson", "setup", "out", SOURCE, env=env, check=1).stdout
    error = output.partition("ERROR")[2]
    assert "boost: there is no boost/dll/shared_library.hpp. Install libboost-dev" in error
    assert "Install rapidjson-dev on Debian, or rapidjson from conda-forge" in error
    assert "fmt" not in error and "spdlog" not in error
