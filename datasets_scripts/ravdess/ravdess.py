"""RAVDESS: acted emotional speech and song in English."""

from speechgauge.data.builder import Builder


class Ravdess(Builder):
    data_set = "ravdess"
