"""The server's limits."""

MAX_CHARACTERS = 100_000  # of `q`
MAX_REQUEST_BYTES = 20_000_000
MAX_FIELDS_BYTES = 2_000_000  # with no file. No way of escaping a `q` within its limit takes more
MAX_REQUESTS = 256  # at work or waiting
MAX_HELD_BYTES = 500_000_000  # in the bodies of all requests
MAX_KEPT_BYTES = 500_000_000  # in all translated files
KEPT_SECONDS = 600

SHORT_CHARACTERS = 500  # a request with more is bulk work
LARGE_FILE_BYTES = 1_000_000
MAX_LARGE_FILES = 2  # at work. A file's structure takes many times its size in memory
