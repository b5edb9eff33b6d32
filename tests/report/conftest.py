from support.chromium import browser  # noqa: F401
from support.reports import report  # noqa: F401
from support.stored_runs import corpus, files, in_a_scratch_folder, score, store  # noqa: F401
