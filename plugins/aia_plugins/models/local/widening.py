"""Rewrites a Llama model at a width for which the engine has fast 8-bit kernels, with the same results.

On x86 those take only rows that are a multiple of 256 long, and SmolLM2-360M's are 960. Without them it
reads a prompt at under a third of the speed. So the hidden state is padded with zeros.

Those kernels also round each 256 inputs on one scale, where a few huge channels would drown the rest.
So the hidden state is rotated too, which spreads them evenly (QuaRot, arXiv 2404.00456).
"""

from __future__ import annotations

import json
from functools import cache, reduce
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches numpy bfloat16)
import numpy
from safetensors.numpy import load_file, save_file

BLOCK = 256
UNKNOWN_TO_MISTRAL = ("rope_scaling", "rope_parameters", "attention_bias", "mlp_bias")
EMBEDDING = "model.embed_tokens.weight"
HEAD = "lm_head.weight"
READERS = {
    "input_layernorm": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "post_attention_layernorm": ("mlp.gate_proj", "mlp.up_proj"),
}
"""Each norm of a layer, with the matrices that read the hidden state through it."""
WRITERS = ("self_attn.o_proj", "mlp.down_proj")


def can_widen(folder: Path) -> bool:
    config = json.loads((folder / "config.json").read_bytes())
    return (
        config.get("architectures") == ["LlamaForCausalLM"]
        and config["hidden_size"] % BLOCK != 0
        and not any(map(config.get, UNKNOWN_TO_MISTRAL))
        and any(folder.glob("*.safetensors"))
    )


def widen(source: Path, target: Path) -> None:
    """Writes the wider model's weights and config.json."""
    config = json.loads((source / "config.json").read_bytes())
    tensors: dict[str, Any] = {}
    for file in source.glob("*.safetensors"):
        tensors |= load_file(file)
    if config.get("tie_word_embeddings"):
        tensors[HEAD] = tensors[EMBEDDING]
    narrow = config["hidden_size"]
    wide = narrow + -narrow % BLOCK
    share = narrow / wide  # the zeros lower the mean square that each norm divides by, to this share

    def rewrite_readers(norm: str, readers: list[str]) -> None:
        """Only a norm without gains is blind to a rotation, so its gains move into what follows it."""
        gains = tensors[norm].astype("float32") * share**0.5
        tensors[norm] = numpy.ones(wide, "float16")
        for reader in readers:
            tensors[reader] = _rotated(tensors[reader].astype("float32") * gains, wide)

    tensors[EMBEDDING] = _rotated(tensors[EMBEDDING], wide)
    for number in range(config["num_hidden_layers"]):
        name = f"model.layers.{number}.{{}}.weight".format
        for norm, readers in READERS.items():
            rewrite_readers(name(norm), list(map(name, readers)))
        for writer in map(name, WRITERS):
            tensors[writer] = numpy.ascontiguousarray(_rotated(tensors[writer].T, wide).T)
    rewrite_readers("model.norm.weight", [HEAD])
    save_file(tensors, target / "model.safetensors")
    config |= {
        # Mistral is Llama with a size of head that need not follow from the width.
        "architectures": ["MistralForCausalLM"],
        "model_type": "mistral",
        "sliding_window": None,
        "head_dim": config.get("head_dim") or narrow // config["num_attention_heads"],
        "hidden_size": wide,
        "rms_norm_eps": config["rms_norm_eps"] * share,
        "tie_word_embeddings": False,
    }
    (target / "config.json").write_text(json.dumps(config))


def _rotated(rows: Any, width: int) -> Any:
    """The rows padded to the width, with each block of them rotated."""
    padded = numpy.zeros((len(rows), width), "float32")
    padded[:, : rows.shape[1]] = rows
    return (padded.reshape(-1, BLOCK) @ _hadamard()).reshape(-1, width).astype("float16")


@cache
def _hadamard() -> Any:
    """The rotation of a block that gives every channel an equal part in each."""
    pair = numpy.array([[1, 1], [1, -1]]) / 2**0.5
    return reduce(numpy.kron, [pair] * (BLOCK.bit_length() - 1)).astype("float32")
