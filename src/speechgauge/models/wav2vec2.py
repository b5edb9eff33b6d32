"""Padded batches through transformers' wav2vec2 and its kin, each window as if it were alone.

Their own mask is not enough: the first convolution's group norm would still count the padding.
So the convolutions are taken out of the network, and run here.
"""

import warnings
from collections.abc import Sequence
from typing import Any

from speechgauge.audio.decoding import Samples
from speechgauge.models.padding import mask_of, normalised, padded_samples, zeroed
from speechgauge.models.runtime import full_precision

_KINDS = ("wav2vec2", "wavlm", "hubert", "unispeech-sat")
# Each makes padding into something other than zeros before a convolution.
_UNMASKED_PARTS = ("add_adapter", "conv_pos_batch_norm")
# Devices on which a batch's first layers would overflow the cache, for no gain.
_ROW_BY_ROW = ("cpu",)


def takes_padding(config: Any) -> bool:
    has_unmasked = any(getattr(config, part, False) for part in _UNMASKED_PARTS)
    return config.model_type in _KINDS and not has_unmasked


def ready_for_padding(network: Any) -> Any:
    """From here on, it is run by ``through``."""
    from torch import nn

    base = network.base_model
    base.convolutions, base.feature_extractor = base.feature_extractor.conv_layers, nn.Identity()
    return network


def extracted(extractor: Any, windows: Sequence[Samples], device: Any) -> tuple[Any, Any]:
    """What the feature extractor makes of each window, made on the device, and the mask."""
    samples, mask = padded_samples(windows, device)
    return normalised(samples, mask, 1e-7) if extractor.do_normalize else samples, mask


def through(
    network: Any, samples: Any, mask: Any, *, padded_to: int = 0, **options: Any
) -> tuple[Any, Any]:
    """The network's output, and the mask of its frames.

    With ``padded_to``, the group norm counts zeros after each window, up to so many samples.
    """
    from torch.nn.utils.rnn import pad_sequence

    layers, lengths = network.base_model.convolutions, mask.sum(dim=1)
    if samples.device.type in _ROW_BY_ROW:
        rows = zip(samples, lengths, strict=True)
        each = [_frames(layers, row[None, :n], n[None], padded_to)[0][0] for row, n in rows]
        frames = pad_sequence(each, batch_first=True)
        lengths = lengths.new_tensor([len(own) for own in each])
    else:
        frames, lengths = _frames(layers, samples, lengths, padded_to)
    with warnings.catch_warnings():
        # WavLM gives torch a mask of booleans beside one of floats.
        warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")
        output = network(frames.mT, attention_mask=None if mask.all() else mask.long(), **options)
    return output, mask_of(lengths, frames.shape[1])


def _frames(layers: Any, samples: Any, lengths: Any, padded_to: int) -> tuple[Any, Any]:
    """What the convolutions make of the samples, and how many of them each window has."""
    frames, counted = samples[:, :, None], lengths.clamp(min=padded_to)
    for layer in layers:
        [width], [stride] = layer.conv.kernel_size, layer.conv.stride
        lengths, counted = ((own - width) // stride + 1 for own in (lengths, counted))
        frames = layer.activation(_convolved(layer, frames, lengths, counted))
    return frames, lengths


def _convolved(layer: Any, frames: Any, lengths: Any, counted: Any) -> Any:
    """With the channels last, where no norm and no convolution has to move them."""
    from torch import nn

    conv, norm = layer.conv, getattr(layer, "layer_norm", nn.Identity())
    if conv.in_channels > 1:
        rows, weight = frames.mT[:, :, None], conv.weight[:, :, None]
        return norm(nn.functional.conv2d(rows, weight, conv.bias, (1, *conv.stride))[:, :, 0].mT)
    pieces, weight = frames[:, :, 0].unfold(1, *conv.kernel_size, *conv.stride), conv.weight[:, 0]
    if not isinstance(norm, nn.GroupNorm):
        return norm(nn.functional.linear(pieces.to(weight.dtype), weight, conv.bias))
    with full_precision():
        mask, zeros = mask_of(lengths, pieces.shape[1]), (counted - lengths)[:, None, None]
        mean = zeroed(pieces.float(), mask).sum(dim=1, keepdim=True) / counted[:, None, None]
        # The layer is linear, so centred pieces give centred channels, and zeros for padding.
        channels, silence = (own @ weight.float().T for own in (zeroed(pieces - mean, mask), mean))
        squares = channels.square().sum(dim=1, keepdim=True) + zeros * silence.square()
        scale = norm.weight / (squares / counted[:, None, None] + norm.eps).sqrt()
        return channels.mul_(scale).add_(norm.bias).to(weight.dtype)
