import pytest
from hub.stand_in import TOKEN, running_hub
from huggingface_hub import constants


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """An empty stand-in, at which the command is pointed, with a token that may write."""
    with running_hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        # Large files then go by the older of the Hub's two protocols, which the stand-in speaks.
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        yield server
