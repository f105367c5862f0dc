"""What making the embedded model's 8-bit copy does to its answers."""


def test_a_real_model_runs_from_its_copy(aia, model_folder):
    result = aia("-m", f"local/{model_folder}", "-t", "0", "What is the capital of France?")
    assert "Paris" in result.stdout and "unquantized" not in result.stderr
