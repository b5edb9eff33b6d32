"""What a Whisper of some size takes in memory and time, and so how many windows to hold at once."""

from dataclasses import dataclass

from speechgauge.core.cores import cores
from speechgauge.core.errors import advice, counted
from speechgauge.core.progress import current_step, tell
from speechgauge.models.devices import free_memory

_FRAMES, _TOKENS, _VOCABULARY = 1500, 448, 51_866
# Beside its weights, so that large-v3 stays within 9 GB.
_MAIN_MEMORY_FOR_WINDOWS = 1.4e9
_LARGEST_BATCH = {"cpu": 16, "mps": 16, "cuda": 128}
_OPERATIONS_A_SECOND_AND_CORE = 50e9
_LONG_JOB_SECONDS = 600


@dataclass(frozen=True)
class WhisperSize:
    width: int
    encoder_layers: int
    decoder_layers: int

    def windows_at_once(self, device: str, precision: str = "float32", beams: int = 1) -> int:
        """Ask once the weights are loaded. Each window keeps keys and values for every layer."""
        values = 2 * self.decoder_layers * self.width * (_FRAMES + _TOKENS) * beams
        kind, room = device.partition(":")[0], free_memory(device) / 2
        if kind != "cuda":
            room = min(room, _MAIN_MEMORY_FOR_WINDOWS)
        fitting = int(room / values / (4 if precision == "float32" else 2))
        return max(1, min(fitting, _LARGEST_BATCH[kind]))

    def cost(self, device: str, clips: int = 0) -> str:
        """In sentences, with the lighter choice."""
        layers = 12 * self.encoder_layers + 16 * self.decoder_layers
        weights = 4 * self.width * (self.width * layers + _VOCABULARY)
        memory = (
            f"It needs about {(weights + _MAIN_MEMORY_FOR_WINDOWS) / 1e9 + 0.5:.0f} GB of memory"
        )
        if device != "cpu":
            return f"{memory}{advice(', or half as much with precision=bfloat16')}."
        time = f"{self._seconds_a_clip():.0f} s a clip"
        if clips > 1:
            time += f", or {clips * self._seconds_a_clip() / 60:,.0f} minutes for {clips:,}"
        turbo = "asr_model=turbo needs half the memory, and " if self.decoder_layers > 24 else ""
        return (
            f"{memory} and, on {counted(cores(), 'core')}, roughly {time}. {turbo}asr_model=base "
            "is far quicker but makes more mistakes."
        )

    def announce_long_job(self, label: str, device: str) -> None:
        clips, is_heavy = current_step().items, self.width > SIZES["base"].width
        if device == "cpu" and is_heavy and clips * self._seconds_a_clip() > _LONG_JOB_SECONDS:
            tell(f"{label} is slow on a CPU. {self.cost(device, clips)}")

    def _seconds_a_clip(self) -> float:
        """The encoder reads 30 s however short the clip, and a deep decoder adds half as much."""
        layer = 4 * _FRAMES * self.width * (6 * self.width + _FRAMES)
        operations = layer * (self.encoder_layers + self.decoder_layers / 2)
        return operations / _OPERATIONS_A_SECOND_AND_CORE / cores()


SIZES = {
    "base": WhisperSize(512, 6, 6),
    "small": WhisperSize(768, 12, 12),
    "medium": WhisperSize(1024, 24, 24),
    "large-v3-turbo": WhisperSize(1280, 32, 4),
    "large": WhisperSize(1280, 32, 32),
}


def cost_by_name(name: str, device: str) -> str:
    """For before the download. Nothing, unless it is one of OpenAI's."""
    sizes = (size for own, size in SIZES.items() if name.startswith(f"openai/whisper-{own}"))
    return next((size.cost(device) for size in sizes), "")
