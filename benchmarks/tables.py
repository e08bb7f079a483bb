"""Reads what table_file.hpp writes."""

from pathlib import Path
from typing import Any

import numpy as np


def read_table(path: Path | str, dtype: type) -> Any:
    shape = np.fromfile(path, np.int64, 2)
    return np.fromfile(path, dtype, offset=16).reshape(shape)
