"""The training loop that teacher and student share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import ceil

import joblib
import numba
import numpy as np
import pandas as pd
import scipy.linalg  # noqa: F401  (numba's products use its BLAS, which must be loaded to be limited)
import torch
from numba.typed import List
from threadpoolctl import ThreadpoolController
from torch import nn

from asdlib.method import fused
from asdlib.method.recipes import Schedule

ACTIVATIONS = {nn.Tanh: fused.TANH, nn.ReLU: fused.RELU}
OPTIMIZERS = {"adadelta": fused.ADADELTA, "adam": fused.ADAM}
# Adam on the penalty's kink now and then throws every weight off for a few epochs. A run that ends
# with this many times its lowest loss goes back to the weights that it had then.
BURST = 2
INPUTS_PER_THREAD = 1000  # with fewer, a thread costs more than it saves
_THREAD_POOLS = ThreadpoolController()  # finding the libraries takes milliseconds, so do it once


@contextmanager
def one_core() -> Iterator[None]:
    """Keep each library call on one thread, with denormal floats flushed.

    A threaded product sums in another order, so results would depend on the number of cores.
    Penalised weights decay into denormals, which are many times slower.
    """
    was_flushing = bool(np.float32(1e-38) * np.float32(1e-3) == 0)
    with _THREAD_POOLS.limit(limits=1):
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(was_flushing)


def dense(n_inputs: int, n_outputs: int, rng: np.random.Generator) -> nn.Linear:
    """A layer with Glorot-uniform weights and zero biases, drawn from `rng` alone."""
    layer = nn.Linear(n_inputs, n_outputs, device="meta")
    limit = np.sqrt(6 / (n_inputs + n_outputs))
    layer.weight = nn.Parameter(as_tensor(rng.uniform(-limit, limit, (n_outputs, n_inputs))))
    layer.bias = nn.Parameter(torch.zeros(n_outputs))
    return layer


def as_tensor(array: np.ndarray) -> torch.Tensor:
    """Copy an array into a float32 tensor."""
    return torch.from_numpy(np.array(array, dtype=np.float32, order="C"))


def predict(network: nn.Module, X: np.ndarray) -> np.ndarray:
    """A network's output with dropout off."""
    with torch.no_grad(), one_core():
        return network.eval()(as_tensor(X)).numpy()


def draw_epoch(
    n_subjects: int, widths: list[int], dropouts: list[float], rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """One epoch's randomness: the order of subjects, and each layer's dropout factors."""
    masks = [
        (rng.random((n_subjects, width), dtype=np.float32) >= rate) / np.float32(1 - rate)
        if rate
        else np.ones((n_subjects, width), dtype=np.float32)
        for width, rate in zip(widths, dropouts, strict=True)
    ]
    return rng.permutation(n_subjects), masks


def train(
    network: nn.Sequential,
    X: np.ndarray,
    targets: np.ndarray,
    schedule: Schedule,
    rng: np.random.Generator,
    *,
    softmax: bool = False,
    penalty: float = 0.0,
) -> pd.DataFrame:
    """Train a stack of Linear, Tanh, ReLU and Dropout modules in place.

    The loss is cross-entropy with `softmax`, and otherwise mean squared error. `penalty`
    multiplies the summed norms of each input's first-layer weights.

    Returns
    -------
    DataFrame
        The mean `loss` and `penalty` of each epoch.
    """
    layers, activations, dropouts = _read_layers(network)
    weights = List(_with_memory(layer.weight.detach().numpy().T) for layer in layers)
    biases = List(_with_memory(layer.bias.detach().numpy()[None]) for layer in layers)
    # Writable and contiguous whatever came in, so that the kernel is compiled only once.
    X, targets = (np.require(array, np.float32, ["C", "W", "E"]) for array in (X, targets))
    widths = [layer.out_features for layer in layers]
    n_epochs, n_used = schedule.plan(len(X))
    run_epoch = partial(
        fused.train_epoch,
        X,
        targets,
        weights=weights,
        biases=biases,
        activations=np.array(activations),
        softmax=softmax,
        penalty=float(penalty),
        optimizer=OPTIMIZERS[schedule.optimizer],
        rate=float(schedule.learning_rate),
        batch_size=schedule.batch_size,
    )
    states, history, lowest, kept = [*weights, *biases], [], np.inf, []
    numba.set_num_threads(_count_threads(X.shape[1]))
    with one_core():
        for epoch in range(n_epochs):
            order, masks = draw_epoch(len(X), widths, dropouts, rng)
            step = epoch * ceil(n_used / schedule.batch_size)
            history.append(run_epoch(order[:n_used], List(masks), step=step))
            if penalty and sum(history[-1]) < lowest:
                lowest, kept = sum(history[-1]), [state[0].copy() for state in states]
    if kept and not sum(history[-1]) <= BURST * lowest:
        for state, values in zip(states, kept, strict=True):
            state[0] = values
    for layer, weight, bias in zip(layers, weights, biases, strict=True):
        layer.load_state_dict({"weight": as_tensor(weight[0].T), "bias": as_tensor(bias[0, 0])})
    epochs = pd.RangeIndex(1, n_epochs + 1, name="epoch")
    return pd.DataFrame(history, index=epochs, columns=["loss", "penalty"])


def _count_threads(n_inputs: int) -> int:
    """Follow torch's setting, which joblib and Dask lower inside their workers."""
    launched = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    allowed = (torch.get_num_threads(), joblib.cpu_count(), launched)
    return max(1, min(*allowed, n_inputs // INPUTS_PER_THREAD))


def _read_layers(network: nn.Sequential) -> tuple[list[nn.Linear], list[int], list[float]]:
    layers, activations, dropouts = [], [], []
    for module in network:
        if isinstance(module, nn.Linear):
            layers.append(module)
            activations.append(fused.LINEAR)
            dropouts.append(0.0)
        elif isinstance(module, nn.Dropout):
            dropouts[-1] = module.p
        elif type(module) in ACTIVATIONS:
            activations[-1] = ACTIVATIONS[type(module)]
        else:
            raise TypeError(f"Only Linear, Tanh, ReLU and Dropout can be trained, not {module}.")
    return layers, activations, dropouts


def _with_memory(values: np.ndarray) -> np.ndarray:
    state = np.zeros((3, *values.shape), dtype=np.float32)
    state[0] = values
    return state
