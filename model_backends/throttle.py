"""How fast calls may go to each endpoint."""


class Throttles:
    def __init__(self, rpm: float | None, tpm: float | None) -> None:
        self.rpm, self.tpm = rpm, tpm
