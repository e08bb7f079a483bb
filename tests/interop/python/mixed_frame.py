"""A table with columns of every type, and text labels of which a fifth are wrong."""

import numpy as np
import pandas as pd

NAMES = np.array(["cat|dog", "NA ok", "<b>é</b>"], object)


def mixed_frame(rows=400, seed=0):
    """The rows, their labels, and the true ones."""
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=rows)

    def hint():
        return np.where(random.random(rows) < 0.8, truth, random.integers(3, size=rows))

    x = pd.DataFrame(
        {
            "size": np.where(
                random.random(rows) < 0.1, np.nan, 3 * truth + random.normal(size=rows)
            ),
            "count": pd.array(5 * truth + random.integers(7, size=rows), "Int64"),
            "colour": np.array(["red", "green", "blue"])[hint()],
            "shop": pd.Categorical(np.array([30, 10, 20])[hint()]),
            "sold": pd.array(np.where(random.random(rows) < 0.1, None, hint() == 1), "boolean"),
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(900, size=rows), "D"),
            "wait": pd.to_timedelta(random.integers(900, size=rows), "s"),
        },
        pd.Index([f"r{n}" for n in random.permutation(rows)], name="ticket"),
    )
    labels = (truth + (random.random(rows) < 0.2) * random.integers(1, 3, rows)) % 3
    return x, pd.Series(NAMES[labels], x.index, name="label"), NAMES[truth]
