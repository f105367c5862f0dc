"""The settings that say what happens to a call that needs approval, and whether calls are shown."""

POLICY = "tools.approval"
SHOW_CALLS = "tools.show_calls"
