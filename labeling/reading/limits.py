"""How much one request or file may hold. Each limit is far above real use; docs/sensors.md lists them."""

MEGABYTE = 1 << 20

BODY_BYTES = 32 * MEGABYTE
UNPACKED_BODY_BYTES = 64 * MEGABYTE
ROWS_PER_REQUEST = 100_000
VALUES_PER_REQUEST = 4_000_000

FILE_BYTES = 1024 * MEGABYTE
UNPACKED_FILE_BYTES = 4096 * MEGABYTE
WHOLE_FILE_BYTES = 256 * MEGABYTE
"""For the forms that cannot be read in parts: a JSON list, and a workbook once unpacked."""
WORKBOOK_CELLS = 12_000_000
LINE_CHARACTERS = MEGABYTE
COLUMNS = 2000
