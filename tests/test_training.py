"""The compiled loop against plain torch, and the student against a known solution."""

import os
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import MultiTaskLasso
from threadpoolctl import threadpool_limits
from torch import nn

import asdlib
from asdlib.data.simulation import planted_edges
from asdlib.method import fused
from asdlib.method.recipes import RECIPES, Schedule
from asdlib.method.student import build_student
from asdlib.method.teacher import build_teacher
from asdlib.method.training import as_tensor, dense, draw_epoch, train


def train_in_plain_torch(network, X, targets, schedule, rng, softmax, penalty):
    parameters, rate = network.parameters(), schedule.learning_rate
    optimizer = (
        torch.optim.Adadelta(parameters, rate, rho=0.95, eps=1e-7)
        if schedule.optimizer == "adadelta"
        else torch.optim.Adam(parameters, rate, eps=1e-7)
    )
    widths = [m.out_features for m in network if isinstance(m, nn.Linear)]
    dropouts = [m.p for m in network if isinstance(m, nn.Dropout)]
    dropouts += [0] * (len(widths) - len(dropouts))
    criterion = nn.CrossEntropyLoss() if softmax else nn.MSELoss()
    history = np.zeros((schedule.epochs, 2))
    for epoch in range(schedule.epochs):
        order, masks = draw_epoch(len(X), widths, dropouts, rng)
        for start in range(0, len(X), schedule.batch_size):
            batch = slice(start, start + schedule.batch_size)
            signal, unused = as_tensor(X[order[batch]]), iter(masks)
            for module in network:
                is_dropout = isinstance(module, nn.Dropout)
                signal = signal * as_tensor(next(unused)[batch]) if is_dropout else module(signal)
            loss = criterion(signal, as_tensor(targets[order[batch]]))
            cost = penalty * network[0].weight.norm(dim=0).sum()
            optimizer.zero_grad()
            (loss + cost).backward()
            optimizer.step()
            history[epoch] += np.array([loss.item(), cost.item()]) * len(signal) / len(X)
    return history


@pytest.mark.parametrize(
    "schedule",
    [Schedule("adadelta", 0.5, 3, 16), Schedule("adam", 1e-3, 3, 32)],
    ids=["adadelta", "adam"],
)
@pytest.mark.parametrize("role", ["teacher", "student"])
def test_losses_and_weights_follow_plain_torch(role, schedule):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((70, 600))  # a ragged last batch, and a ragged last block of rows
    if role == "teacher":
        network, penalty = build_teacher(600, 2, RECIPES["paper"], rng), 0.0
        targets = np.eye(2)[rng.integers(2, size=70)] * [0.7, 1.6]  # class weights
    else:
        network, penalty, targets = (
            build_student(600, 5, 100, rng),
            0.03,
            rng.standard_normal((70, 5)),
        )
    start, twin, softmax = deepcopy(network), deepcopy(network), role == "teacher"

    history = train(
        network, X, targets, schedule, np.random.default_rng(1), softmax=softmax, penalty=penalty
    )
    expected = train_in_plain_torch(
        twin, X, targets, schedule, np.random.default_rng(1), softmax, penalty
    )

    np.testing.assert_allclose(history, expected, rtol=2e-5)
    for ours, theirs, initial in zip(
        network.parameters(), twin.parameters(), start.parameters(), strict=True
    ):
        assert (ours - theirs).norm() < 1e-3 * (theirs - initial).norm()


def test_linear_student_agrees_with_multi_task_lasso():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 30))
    targets = X[:, :4] @ rng.standard_normal((4, 5)) + 0.3 * rng.standard_normal((200, 5))
    network, penalty = nn.Sequential(dense(30, 5, rng)), 0.1
    for rate in (1e-2, 1e-4):
        train(network, X, targets, Schedule("adam", rate, 800, 200), rng, penalty=penalty)
    # The lasso halves the squared error and sums it over the 5 outputs, where we average.
    lasso = MultiTaskLasso(alpha=penalty * 5 / 2, tol=1e-10).fit(X, targets)
    assert lasso.coef_.any(axis=0).sum() == 4
    np.testing.assert_allclose(network[0].weight.detach(), lasso.coef_, atol=1e-3)


def test_teacher_has_seventeen_layers_as_keras_counts():
    network = build_teacher(4005, 2, RECIPES["paper"], np.random.default_rng(0))
    assert 1 + sum(isinstance(module, nn.Linear | nn.Dropout) for module in network) == 17


def test_ranking_recovers_planted_edges():
    cohort = asdlib.simulate_cohort(n_subjects=500)
    top = asdlib.TeacherStudentSelector().fit(cohort.X, cohort.y).ranking_[:20]
    assert np.isin(top, planted_edges(90)).sum() >= 18


@pytest.mark.parametrize(("n_subjects", "n_regions"), [(40, 21), (40, 200), (2000, 21)])
def test_defaults_do_not_collapse_even_on_noise(n_subjects, n_regions):
    cohort = asdlib.simulate_cohort(n_subjects, n_regions, effect=0)
    assert asdlib.TeacherStudentSelector().fit(cohort.X, cohort.y).student_.explained > 0.2


@pytest.mark.parametrize("recipe", ["quick", "paper"])
def test_a_collapsed_student_is_refused_with_the_remedy(small, recipe):
    repeated = np.tile(small.X, (5, 1)), np.tile(small.y, 5)  # enough steps to reach zero
    recipe = replace(RECIPES[recipe], teacher=RECIPES["quick"].teacher)
    with pytest.raises(asdlib.CollapsedStudentError, match="Lower the penalty from 5"):
        asdlib.TeacherStudentSelector(recipe=recipe, penalty=5).fit(*repeated)


def test_the_seed_alone_decides_the_scores():
    cohort = asdlib.simulate_cohort(n_subjects=40, n_regions=70)  # wide enough for two threads

    def scores(seed):
        return (
            asdlib.TeacherStudentSelector(epochs=5, random_state=seed)
            .fit(cohort.X, cohort.y)
            .scores_
        )

    with threadpool_limits(1):
        on_one_thread = scores(0)
    assert np.array_equal(scores(0), on_one_thread)
    assert not np.allclose(scores(1), on_one_thread)


@pytest.mark.parametrize("n_subjects", [60, 129, 257])  # few steps, and last batches of one
def test_small_and_awkward_cohorts_recover_planted_edges(n_subjects):
    cohort = asdlib.simulate_cohort(n_subjects, effect=0.3, seed=1)
    top = asdlib.TeacherStudentSelector().fit(cohort.X, cohort.y).ranking_[:20]
    assert np.isin(top, planted_edges(90)).sum() >= 16


def test_a_run_that_ends_in_a_burst_goes_back_to_its_best_weights(monkeypatch):
    losses = iter([3.0, 1.0, 1.5, 2.5])

    def epoch(*_, weights, **__):
        weights[0][0] = loss = next(losses)
        return loss, 0.0

    monkeypatch.setattr(fused, "train_epoch", epoch)
    rng = np.random.default_rng(0)
    network = nn.Sequential(dense(2, 1, rng))
    train(network, np.ones((4, 2)), np.ones((4, 1)), Schedule("adam", 1, 4, 4), rng, penalty=1)
    assert network[0].weight.tolist() == [[1, 1]]


def test_a_first_run_equals_one_from_the_compiled_cache(tmp_path):
    code = (
        "import asdlib; c = asdlib.simulate_cohort(90, 16); "
        "print(asdlib.TeacherStudentSelector().fit(c.X, c.y).scores_.tolist())"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", code], env=env) for _ in "12")
    assert first == second
