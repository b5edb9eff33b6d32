"""One part of a corpus that is shared out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shard:
    """``number`` counts from 1."""

    number: int
    count: int

    def positions(self, total: int) -> range:
        """Every Nth item, so that a corpus sorted by length is still shared evenly."""
        return range(self.number - 1, total, self.count)

    @property
    def name(self) -> str:
        """Fit for a file or a folder."""
        return f"{self.number}-of-{self.count}"

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


WHOLE = Shard(1, 1)


def all_shards(count: int) -> list[Shard]:
    return [Shard(number, count) for number in range(1, count + 1)]
