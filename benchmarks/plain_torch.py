"""Print the seconds that both networks take in plain torch, with its fastest options."""

import json
import sys
import time

import numpy as np
import torch
from sklearn.preprocessing import scale
from torch import nn

import asdlib
from asdlib.method.student import build_student
from asdlib.method.teacher import build_teacher


def fit(
    network: nn.Sequential,
    X: torch.Tensor,
    y: torch.Tensor,
    loss: nn.Module,
    schedule: dict,
    penalty: float,
) -> None:
    # Adadelta has no fused form; foreach is its fastest.
    optimizer = torch.optim.Adadelta(
        network.parameters(), schedule["learning_rate"], rho=0.95, eps=1e-7, foreach=True
    )
    for _ in range(schedule["epochs"]):
        for rows in torch.randperm(len(X)).split(schedule["batch_size"]):
            total = loss(network(X[rows]), y[rows])
            if penalty:
                total = total + penalty * network[0].weight.square().sum(dim=0).sqrt().sum()
            optimizer.zero_grad()
            total.backward()
            optimizer.step()


torch.set_flush_denormal(True)
problem, rng = np.load(sys.argv[1]), np.random.default_rng(0)
recipe, X = (
    json.loads(str(problem["recipe"])),
    torch.tensor(scale(problem["X"].astype(float))).float(),
)
start = time.perf_counter()
teacher = build_teacher(X.shape[1], 2, asdlib.RECIPES["paper"], rng)
fit(teacher, X, torch.tensor(problem["y"]), nn.CrossEntropyLoss(), recipe["teacher"], 0)
codes = teacher[:-1].eval()(X).detach()
student = build_student(X.shape[1], recipe["code_size"], recipe["student_width"], rng)
fit(
    student,
    X,
    (codes - codes.mean(0)) / codes.std(0),
    nn.MSELoss(),
    recipe["student"],
    recipe["penalty"],
)
print(time.perf_counter() - start)
