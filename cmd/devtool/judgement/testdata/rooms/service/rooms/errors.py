class Refused(Exception):
    """A request that cannot be granted, with its HTTP status."""

    def __init__(self, status, message):
        super().__init__(message)
        self.status = status
