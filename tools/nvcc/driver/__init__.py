"""The driver behind `cb-nvcc`. docs/architecture.md says how its parts fit together."""


class Refusal(Exception):
    """Ends the command, with one line that says why."""
