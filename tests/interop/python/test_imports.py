"""What `import candor` loads, and what it does without."""

import subprocess
import sys
from pathlib import Path

import candor
import pytest
from mixed_frame import mixed_frame


def test_its_result_does_not_depend_on_what_else_is_installed():
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "sklearn", "scipy", "xgboost"]))
import candor, mixed_frame
print(candor.audit(*mixed_frame.mixed_frame()[:2]).score.tolist())
candor.Consensus
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert run.stdout.strip() == str(candor.audit(*mixed_frame()[:2]).score.tolist())
    assert "candor.Consensus needs PyTorch" in run.stderr


def test_the_widest_module_that_the_cpu_runs_is_chosen(monkeypatch):
    from candor import _native

    monkeypatch.setattr(_native, "find_spec", lambda name: True)
    monkeypatch.setattr(_native, "import_module", str)
    monkeypatch.setattr(_native._cpu, "supports", lambda name: name != "avx512")
    assert _native._load() == "candor._core_avx2"
    monkeypatch.setenv("CANDOR_INSTRUCTION_SET", "avx512")
    with pytest.raises(ImportError, match="one of avx2, baseline"):
        _native._load()
    monkeypatch.setattr(_native, "find_spec", lambda name: name.endswith("avx512"))
    with pytest.raises(ImportError, match="built for avx512, which this CPU lacks"):
        _native._load()
