from pathlib import Path

import pytest
from support.framework import Framework


@pytest.fixture
def framework(tracebay):
    return Framework(tracebay, "cuda", modules=[Path(__file__).parent])
