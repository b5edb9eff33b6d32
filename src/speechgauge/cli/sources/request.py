"""What a source of input hands to ``speechgauge score``."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from speechgauge.core.corpus import Corpus
from speechgauge.core.options.spec import Options


@dataclass(frozen=True)
class Request:
    """``metrics`` and ``options`` are what suits this input; the user's own choices win."""

    corpus: Corpus
    metrics: Sequence[str] = ()
    options: Options = field(default_factory=dict)
