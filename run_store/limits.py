"""The most that a user's file may hold. Each limit is far above real use."""

MAX_FILE_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 200_000_000
"""Of an Excel file once unpacked."""
MAX_RECORDS = 1_000_000
MAX_COLUMNS = 2_000
MAX_NESTING = 50
MAX_MESSAGE_CHARS = 200_000
"""Of one message, one cell or one field of a persona."""
MAX_TURNS = 2_000
"""Messages in one chat log."""
