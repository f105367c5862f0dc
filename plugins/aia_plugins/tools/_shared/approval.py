"""The setting that says what happens to a call that needs approval."""

POLICY = "tools.approval"
