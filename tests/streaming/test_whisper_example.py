import pytest

from speechgauge.streaming import simulate
from speechgauge.streaming.scripts import agent_class
from support.agents import tone
from support.samples import AUDIO, ROOT, TINY


@pytest.fixture(scope="module")
def agent():
    make = agent_class(ROOT / "examples/streaming_whisper.py")
    return make(model=TINY, language="en", step_seconds=0.7)


def test_it_writes_the_right_words_and_starts_before_the_source_ends(agent):
    [trace] = simulate(agent, AUDIO[:1], segment_size=100)
    assert trace["prediction"].lower().strip(".") == "the garden was full of yellow flowers"
    assert trace["delays"][0] < trace["delays"][-1] == trace["source_length"]


def test_silence_longer_than_a_window_gives_no_words(agent):
    [trace] = simulate(agent, [(8000, 0 * tone(65, 8000))], segment_size=70_000)
    assert trace["delays"] == []
    assert agent.states.source == []
