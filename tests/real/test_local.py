"""The embedded engine on a real model."""

import pytest


@pytest.mark.parametrize("quantize", ["false", "true"])
def test_a_real_model_answers(aia, model_folder, quantize):
    question = "What is the capital of France?"
    result = aia("-m", f"local/{model_folder}", "-t", "0", question, env={"AIA_LOCAL__QUANTIZE": quantize})
    assert "Paris" in result.stdout and "unquantized" not in result.stderr
