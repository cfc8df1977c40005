"""The plugin is built on the SDK that Meson is given, and never on a stand-in."""

import pytest
from support import aiu
from support.building_alone import build_plugin
from support.product import SOURCE

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


@pytest.mark.parametrize(
    ("sdk", "error"),
    [
        (aiu.DRIVER_FOLDER / "newer", "the stand-in of the tests"),
        (SOURCE / "docs", "there is no include/libaiupti/aiupti_activity.h"),
    ],
    ids=["stand_in", "no_header"],
)
def test_the_installed_plugin_is_built_only_on_a_real_sdk(tracebay, sdk, error):
    result = build_plugin(tracebay, "aiu", "-o", "own", f"-Daiu_sdk={sdk}", check=1)

    assert error in result.stdout
