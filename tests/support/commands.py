import json
from typing import NamedTuple


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def scores(self):
        assert self.code == 0, self.err
        return json.loads(self.out)["scores"]
