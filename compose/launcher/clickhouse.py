"""Runs ClickHouse's embedded build as a server, with the config.xml of the working folder."""

from chdb import _chdb

# The last statement never ends, which keeps the listeners open. The format becomes the server's default.
_chdb.query(
    "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP; "
    "SELECT count() FROM system.numbers WHERE sleepEachRow(1) SETTINGS max_block_size = 1",
    "TabSeparated",
    path="data",
)
