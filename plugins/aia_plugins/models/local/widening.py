"""Pads a Llama model with zeros, to a width at which the engine has fast 8-bit kernels.

On x86 those take only rows that are a multiple of 256 long, and SmolLM2-360M's are 960. Without them it
reads a prompt at under a third of the speed. The padded model computes the same function.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

BLOCK = 256
UNKNOWN_TO_MISTRAL = ("rope_scaling", "rope_parameters", "attention_bias", "mlp_bias")


def can_widen(folder: Path) -> bool:
    config = json.loads((folder / "config.json").read_bytes())
    return (
        config.get("architectures") == ["LlamaForCausalLM"]
        and config["hidden_size"] % BLOCK != 0
        and not any(map(config.get, UNKNOWN_TO_MISTRAL))
        and any(folder.glob("*.safetensors"))
    )


def widen(source: Path, target: Path) -> None:
    """Writes the padded model's weights and config.json."""
    import ml_dtypes  # noqa: F401 (it teaches numpy bfloat16)
    from safetensors.numpy import load_file, save_file

    config = json.loads((source / "config.json").read_bytes())
    width = config["hidden_size"]
    padding = -width % BLOCK
    # The zeros lower the mean square that each norm divides by, to this share of what it was.
    share = width / (width + padding)
    for file in source.glob("*.safetensors"):
        tensors = {name: _padded(name, tensor, padding, share) for name, tensor in load_file(file).items()}
        save_file(tensors, target / file.name)
    config |= {
        # Mistral is Llama with a size of head that need not follow from the width.
        "architectures": ["MistralForCausalLM"],
        "model_type": "mistral",
        "sliding_window": None,
        "head_dim": config.get("head_dim") or width // config["num_attention_heads"],
        "hidden_size": width + padding,
        "rms_norm_eps": config["rms_norm_eps"] * share,
    }
    (target / "config.json").write_text(json.dumps(config))


def _padded(name: str, tensor: Any, padding: int, share: float) -> Any:
    import numpy

    if name.endswith("norm.weight"):
        return numpy.pad(tensor.astype("float32") * share**0.5, (0, padding))
    if name.endswith(("o_proj.weight", "down_proj.weight")):  # these write the hidden state
        return numpy.pad(tensor, ((0, padding), (0, 0)))
    if name.endswith(".weight"):
        return numpy.pad(tensor, ((0, 0), (0, padding)))
    return tensor
