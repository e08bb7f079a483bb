"""A linear classifier in NumPy learns from labels of which half are wrong: plainly, and by PALS.

It takes the path of the library that dlpack.cpp is built into.
"""

import ctypes
import gzip
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FOLDER = Path("/usr/share/datasets/fashion-mnist")
ROWS, CLASSES, EPOCHS, BATCH = 2000, 10, 60, 100

library = ctypes.CDLL(sys.argv[1])
tensor_in = ctypes.pythonapi.PyCapsule_GetPointer
tensor_in.argtypes, tensor_in.restype = [ctypes.py_object, ctypes.c_char_p], ctypes.c_void_p


def call(name: str, arrays: list[Array], *numbers: int) -> None:
    """The capsules keep the arrays' tensors alive for the call."""
    capsules = [array.__dlpack__() for array in arrays]
    function = library[name]
    function.restype = ctypes.c_char_p
    if problem := function(
        *(ctypes.c_void_p(tensor_in(c, b"dltensor")) for c in capsules), *numbers
    ):
        raise ValueError(problem.decode())


def read(part: str) -> tuple[Array, Array]:
    def contents(name: str, header: int) -> Array:
        packed = (FOLDER / f"{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    images = contents("images-idx3", 16).reshape(-1, 28 * 28)
    return images / np.float32(255), contents("labels-idx1", 8).astype(np.int64)


def train(images: Array, labels: Array, robust: bool) -> Array:
    weights = np.zeros((images.shape[1], CLASSES), np.float32)
    if robust:
        call("pals_create", [labels], CLASSES)
    for epoch in range(EPOCHS):
        order = np.arange(ROWS)
        if robust:
            call("pals_begin_epoch", [order, images, images @ weights], epoch, EPOCHS)
        for ids in np.random.default_rng(epoch).permutation(order).reshape(-1, BATCH):
            logits = images[ids] @ weights
            if robust:
                call("pals_step", [ids, logits, gradient := np.empty_like(logits)])
            else:
                p = np.exp(logits - logits.max(1, keepdims=True))
                gradient = (p / p.sum(1, keepdims=True) - np.eye(CLASSES)[labels[ids]]) / BATCH
            weights -= 0.1 * images[ids].T @ gradient
    return weights


def main() -> None:
    images, truth = (part[:ROWS] for part in read("train"))
    random = np.random.default_rng(0)
    labels = (truth + (random.random(ROWS) < 0.5) * random.integers(1, CLASSES, ROWS)) % CLASSES
    test_images, test_labels = read("t10k")
    plain, pals = (
        100 * np.mean((test_images @ train(images, labels, robust)).argmax(1) == test_labels)
        for robust in (False, True)
    )
    print(
        f"Test accuracy: cross-entropy {plain:.1f}%, PALS {pals:.1f}%, "
        f"which gains {pals - plain:.1f} points"
    )


if __name__ == "__main__":
    main()
