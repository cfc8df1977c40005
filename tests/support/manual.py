"""Runs the commands and code that a page of the manual shows, in order."""

import re

from support.product import SOURCE


def follow(tracebay, page, env):
    """Gives, for each command of a console block, what the page shows and what it printed."""
    (tracebay.folder / "examples").symlink_to(SOURCE / "examples")
    outputs = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (SOURCE / page).read_text(), re.S):
        if language == "python":
            tracebay.execute("python3", "-c", block, env=env)
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                printed = tracebay.execute("bash", "-c", f"{command} 2>&1", env=env).stdout
                outputs[command] = (shown, printed)
        elif block.startswith("scripts/"):
            # These run the tests themselves, so CI runs them.
            for script in re.findall(r"^scripts/\S+", block, re.MULTILINE):
                assert f"'{script}'" in (SOURCE / ".ci/run").read_text()
        else:
            assert language == "sh"
            tracebay.execute("bash", "-ec", block, env=env)
    return outputs
