"""FLORES sentences as speech, with translations."""

from speechgauge.data.builder import Builder


class FloresAudio(Builder):
    data_set = "flores_audio"
