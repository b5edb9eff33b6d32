"""How much one visitor may ask for."""

UPLOAD_BYTES = 50 * 2**20
UNPACKED_BYTES = 200 * 2**20
SEGMENTATION_BYTES = 2 * 2**20
# A workbook when unpacked, and a table with its empty cells.
WORKBOOK_BYTES, CELLS = 20 * 2**20, 1_000_000
CLIP_SECONDS = 300
CHARACTERS = 20_000
# Of one recording of a meeting.
TURNS, SPEAKERS, MEETING_CHARACTERS = 5_000, 20, 50_000
ITEMS = 5_000
WAITING_REQUESTS = 32
# Uploads and results are deleted once they are this old.
KEPT_SECONDS = 3600
