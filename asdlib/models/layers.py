"""Small pieces that the torch models share."""

import numpy as np
import torch
from torch import nn

from asdlib.method.training import as_tensor


def batches(n_rows: int, size: int, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    """One epoch's shuffled row indices."""
    return torch.from_numpy(rng.permutation(n_rows)).split(size)


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """One gradient step."""
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def uniform_noise(like: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Noise on [0, 1) from `rng`, leaving torch's global generator alone."""
    return as_tensor(rng.random(tuple(like.shape), dtype=np.float32))


def frozen(network: nn.Module) -> nn.Module:
    """Drop the gradients that training left behind; they would double a saved model's size."""
    network.zero_grad()
    return network.eval()
