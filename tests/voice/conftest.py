import logging

import pytest


@pytest.fixture
def funasr_generate():
    """funasr's own way from a folder to outputs. It changes logging and threads as it goes."""
    import torch
    from funasr import AutoModel

    root = logging.getLogger()
    level, handlers = root.level, list(root.handlers)

    def generate(folder, clips, **settings):
        model = AutoModel(
            model=str(folder),
            hub="hf",
            device="cpu",
            ncpu=torch.get_num_threads(),
            disable_update=True,
            disable_pbar=True,
            **settings,
        )
        return [model.generate(clip)[0] for clip in clips]

    yield generate
    root.setLevel(level)
    root.handlers[:] = handlers
