"""The pipeline's advice names the trainer's flags, and here they become keywords."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_KEYWORDS = {
    r"--date-order (\w+)": r'date_order="\1"',
    r"--(category|number)-column": r'kinds={column: "\1"}',
    r"--ignore-column": 'kinds={column: "id"}',
    r"--missing\b": "missing=[...]",
    r"--annotations, or name one column with --label-column": "annotations",
    r"examples/embed": "a pretrained encoder",
}


def in_keywords(message: str) -> str:
    for flag, keyword in _KEYWORDS.items():
        message = re.sub(flag, keyword, message)
    return message


@contextmanager
def advice_in_keywords() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if (message := in_keywords(str(error))) == str(error):
            raise
        raise ValueError(message) from None
