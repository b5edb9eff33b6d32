from support.stored_runs import corpus, files, in_a_scratch_folder  # noqa: F401
