"""Ctrl-C during `candor.audit`."""

import signal
import sys
import threading

import candor
import pytest
from sklearn.linear_model import LogisticRegression
from three_clouds import NUMBERS, POINTS


@pytest.fixture
def press_ctrl_c():
    def press():
        signal.raise_signal(signal.SIGINT)
        pytest.fail("Ctrl-C did not reach this thread")

    # A shell's background job ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield press
    signal.signal(signal.SIGINT, before)


def test_a_long_call_lets_threads_run_shows_progress_and_stops_on_ctrl_c(monkeypatch, press_ctrl_c):
    lines = []

    class Terminal:
        def write(self, text):
            lines.append(text)

        def flush(self):
            if "epoch" in "".join(lines):
                press_ctrl_c()

    monkeypatch.setattr("candor._progress.SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        candor.audit(POINTS, NUMBERS, epochs=10**9)
    check_the_work_ends()


def check_the_work_ends():
    for thread in threading.enumerate():
        if thread.name.startswith("candor"):
            thread.join(60)
            assert not thread.is_alive()


def test_ctrl_c_reaches_a_classifier(press_ctrl_c):
    class Interrupted(LogisticRegression):
        def fit(self, x, y):
            press_ctrl_c()

    with pytest.raises(KeyboardInterrupt):
        candor.audit(POINTS, NUMBERS, epochs=3, predictors=Interrupted())
    check_the_work_ends()
