"""Three classes that lie apart, with some of the first 24 labels wrong."""

import numpy as np

RANDOM = np.random.default_rng(1)
CLASS = np.arange(240) % 3
POINTS = 5 * np.eye(3, 4)[CLASS] + RANDOM.normal(size=(240, 4))
NUMBERS = np.where(np.arange(240) < 24, (CLASS + 1 + np.arange(240) // 12) % 3, CLASS)
SHUFFLED = np.random.default_rng(4).permutation(240)
CHANCES = 0.91 * np.eye(3)[CLASS] + 0.03
