"""Where learning executes: threads, and a device for gradients.

On a CPU each thread takes the gradient of its own part of a batch, which keeps every core busy in the small operations
that torch would not split up.
"""

import torch

from sparring.core.errors import SparringError
from sparring.runtime.settings import Compute
from sparring.runtime.threads import Threads


class Workers(Threads):
    def __init__(self, settings: Compute) -> None:
        super().__init__(settings.threads, _prepare_thread)
        has_gpu = torch.cuda.is_available()
        if settings.device == "cuda" and not has_gpu:
            raise SparringError("compute.device is cuda, but torch finds no CUDA device.")
        self.device = torch.device("cuda" if has_gpu and settings.device != "cpu" else "cpu")
        self.shards = self.count if self.device.type == "cpu" else 1
        self.bfloat16 = _has_bfloat16(self.device) if settings.precision == "auto" else settings.precision == "bfloat16"

    def __enter__(self) -> "Workers":
        super().__enter__()
        self._torch_threads = torch.get_num_threads()
        torch.set_num_threads(1)
        return self

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        torch.set_num_threads(self._torch_threads)


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Vanishing probabilities would otherwise take the processor's slow path.


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
