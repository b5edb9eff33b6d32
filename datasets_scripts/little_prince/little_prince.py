"""The Little Prince: Chinese speech with English translations."""

from speechgauge.data.builder import Builder


class LittlePrince(Builder):
    data_set = "little_prince"
