"""Running models in float32, whatever a training loop has asked of torch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from speechgauge.core.errors import needs


@contextmanager
def full_precision() -> Iterator[None]:
    """Sets autocast and TF32 aside. cuDNN would use TF32 by default."""
    with needs("speech", "torch"):
        import torch
    backends = torch.backends
    with ExitStack() as stack:
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
            stack.enter_context(torch.autocast(kind, enabled=False))
        # This raises once the switches of torch 2.9 have been used, as Trainer's tf32 does.
        with suppress(RuntimeError):
            if (precision := torch.get_float32_matmul_precision()) != "highest":
                stack.callback(torch.set_float32_matmul_precision, precision)
                torch.set_float32_matmul_precision("highest")
        if hasattr(backends, "fp32_precision"):
            cudnn, mkldnn = backends.cudnn, backends.mkldnn
            gpu = (cudnn, cudnn.conv, cudnn.rnn, backends.cuda.matmul)
            # Parents first, so that a switch that only inherits its value goes on doing so.
            for switch in (backends, *gpu, mkldnn.conv, mkldnn.rnn, mkldnn.matmul):
                if switch.fp32_precision not in ("none", "ieee"):
                    stack.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
                    switch.fp32_precision = "ieee"
        else:
            stack.enter_context(backends.cudnn.flags(enabled=True, allow_tf32=False))
        yield
