"""The tables of table_file.hpp."""

from pathlib import Path
from typing import Any

import numpy as np


def read_table(path: Path | str, dtype: type) -> Any:
    shape = np.fromfile(path, np.int64, 2)
    return np.fromfile(path, dtype, offset=16).reshape(shape)


def write_table(path: Path, table: Any) -> None:
    table = table.reshape(len(table), -1)
    with path.open("wb") as file:
        np.array(table.shape, np.int64).tofile(file)
        table.tofile(file)
