"""Padded batches through transformers' wav2vec2 and its kin, each window as if it were alone.

Their own mask is not enough: the first convolution's group norm would still count the padding.
So the convolutions are taken out of the network, and run here.
"""

import warnings
from collections.abc import Sequence
from typing import Any

from speechgauge.audio.decoding import Samples
from speechgauge.models.padding import centred, mask_of, normalised, padded_samples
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


def through(network: Any, samples: Any, mask: Any, **options: Any) -> tuple[Any, Any]:
    """The network's output, and the mask of its frames."""
    from torch.nn.utils.rnn import pad_sequence

    layers, lengths = network.base_model.convolutions, mask.sum(dim=1)
    if samples.device.type in _ROW_BY_ROW:
        rows = zip(samples, lengths, strict=True)
        each = [_frames(layers, row[None, :length], length[None])[0][0] for row, length in rows]
        frames = pad_sequence(each, batch_first=True)
        lengths = lengths.new_tensor([len(own) for own in each])
    else:
        frames, lengths = _frames(layers, samples, lengths)
    with warnings.catch_warnings():
        # WavLM gives torch a mask of booleans beside one of floats.
        warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")
        output = network(frames.mT, attention_mask=None if mask.all() else mask.long(), **options)
    return output, mask_of(lengths, frames.shape[1])


def _frames(layers: Any, samples: Any, lengths: Any) -> tuple[Any, Any]:
    """What the convolutions make of the samples, and how many of them each window has."""
    frames = samples[:, :, None]
    for layer in layers:
        lengths = (lengths - layer.conv.kernel_size[0]) // layer.conv.stride[0] + 1
        frames = layer.activation(_convolved(layer, frames, lengths))
    return frames, lengths


def _convolved(layer: Any, frames: Any, lengths: Any) -> Any:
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
        # The layer is linear, so centred pieces give centred channels, and zeros for padding.
        channels = centred(pieces, mask_of(lengths, pieces.shape[1])) @ weight.float().T
        variance = channels.square().sum(dim=1, keepdim=True) / lengths[:, None, None]
        scale = norm.weight / (variance + norm.eps).sqrt()
        return channels.mul_(scale).add_(norm.bias).to(weight.dtype)
