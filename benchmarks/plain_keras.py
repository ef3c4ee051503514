"""Print the seconds that both networks take in Keras with XLA. Needs its own environment."""

import json
import sys
import time

import keras
import numpy as np
from keras import layers, ops


def fit(model: keras.Model, X: np.ndarray, y: np.ndarray, loss: str, schedule: dict) -> None:
    steps = -(-len(X) // schedule["batch_size"])
    optimizer = keras.optimizers.Adadelta(schedule["learning_rate"])
    model.compile(optimizer, loss, jit_compile=True, steps_per_execution=steps)
    model.fit(X, y, schedule["batch_size"], schedule["epochs"], verbose=0)


def z_scores(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)


def row_sparsity(weights: np.ndarray) -> np.ndarray:
    return recipe["penalty"] * ops.sum(ops.sqrt(ops.sum(ops.square(weights), axis=1)))


problem = np.load(sys.argv[1])
recipe, X = json.loads(str(problem["recipe"])), z_scores(problem["X"])
start = time.perf_counter()
encoder, widths = keras.Sequential([keras.Input(X.shape[1:])]), recipe["teacher_widths"]
for width, dropout in zip(widths, np.linspace(0.3, 0.05, len(widths)), strict=True):
    encoder.add(layers.Dense(width, "tanh"))
    encoder.add(layers.Dropout(float(dropout)))
encoder.add(layers.Dense(recipe["code_size"], "tanh"))
teacher = keras.Sequential([encoder, layers.Dense(2, "softmax")])
fit(teacher, X, problem["y"], "sparse_categorical_crossentropy", recipe["teacher"])
hidden = layers.Dense(recipe["student_width"], "relu", kernel_regularizer=row_sparsity)
student = keras.Sequential([hidden, layers.Dense(recipe["code_size"])])
fit(student, X, z_scores(np.asarray(encoder(X))), "mse", recipe["student"])
print(time.perf_counter() - start)
