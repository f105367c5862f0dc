"""What making the embedded model's 8-bit copy does to its answers."""

import shutil

import mistralrs
import pytest

from aia_plugins.models.local import weights, widening


def first_tokens(folder):
    """The tokens with which a model answers, each with the logarithm of its probability."""
    messages = [{"role": "user", "content": "Why is the sky blue?"}]
    request = mistralrs.ChatCompletionRequest(
        model="default",
        messages=messages,
        max_tokens=12,
        temperature=1,
        top_k=1,
        logprobs=True,
        top_logprobs=1,
    )
    answer = weights.as_published(folder).send_chat_completion_request(request)
    return [(token.token, token.logprob) for token in answer.choices[0].logprobs.content]


def test_a_widened_model_computes_the_same(model_folder, tmp_path):
    wide = shutil.copytree(model_folder, tmp_path / "wide")
    assert widening.can_widen(model_folder)
    widening.widen(model_folder, wide)
    expected = [(token, pytest.approx(logprob, abs=0.01)) for token, logprob in first_tokens(model_folder)]
    assert len(expected) == 12 and first_tokens(wide) == expected


def test_a_real_model_runs_from_its_copy(aia, model_folder):
    result = aia("-m", f"local/{model_folder}", "-t", "0", "What is the capital of France?")
    assert "Paris" in result.stdout and "unquantized" not in result.stderr
