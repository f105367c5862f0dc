"""The services that speak a protocol of the direct provider. A test holds the addresses against litellm's."""

from __future__ import annotations

from typing import NamedTuple


class Vendor(NamedTuple):
    url: str
    """The default address; '' where the user must give one."""
    key_variables: tuple[str, ...] = ()
    """Read after NAME_API_KEY."""
    url_variables: tuple[str, ...] = ()
    """Read after NAME_API_BASE."""
    protocol: str = "openai"
    needs_key: bool = True
    borrowed_variables: tuple[str, ...] = ()
    """Keys that other products use too. They are read last, and never make this vendor the default."""
    token_variables: tuple[str, ...] = ()
    """A gateway's token, which goes as a bearer's."""
    header_variables: tuple[tuple[str, str], ...] = ()
    """Each variable, with the header that takes its value."""
    header_list_variables: tuple[str, ...] = ()
    """The variables that hold headers, as lines of `Name: value`."""


VENDORS = {
    "openai": Vendor(
        "https://api.openai.com/v1",
        url_variables=("OPENAI_BASE_URL",),
        header_variables=(("OPENAI_ORG_ID", "openai-organization"), ("OPENAI_PROJECT_ID", "openai-project")),
        header_list_variables=("OPENAI_CUSTOM_HEADERS",),
    ),
    "anthropic": Vendor(
        "https://api.anthropic.com",
        url_variables=("ANTHROPIC_BASE_URL",),
        protocol="anthropic",
        token_variables=("ANTHROPIC_AUTH_TOKEN",),
        header_list_variables=("ANTHROPIC_CUSTOM_HEADERS",),
    ),
    "gemini": Vendor(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        url_variables=("GOOGLE_GEMINI_BASE_URL",),
        borrowed_variables=("GOOGLE_API_KEY",),
    ),
    "openrouter": Vendor("https://openrouter.ai/api/v1"),
    "deepseek": Vendor("https://api.deepseek.com/v1"),
    "mistral": Vendor("https://api.mistral.ai/v1"),
    "xai": Vendor("https://api.x.ai/v1"),
    "groq": Vendor("https://api.groq.com/openai/v1", url_variables=("GROQ_BASE_URL",)),
    "cerebras": Vendor("https://api.cerebras.ai/v1", url_variables=("CEREBRAS_BASE_URL",)),
    "dashscope": Vendor("https://dashscope.aliyuncs.com/compatible-mode/v1"),
    "deepinfra": Vendor("https://api.deepinfra.com/v1/openai"),
    "fireworks_ai": Vendor(
        "https://api.fireworks.ai/inference/v1", ("FIREWORKS_API_KEY",), ("FIREWORKS_API_BASE",)
    ),
    "moonshot": Vendor("https://api.moonshot.ai/v1"),
    "nebius": Vendor("https://api.studio.nebius.ai/v1"),
    "nvidia_nim": Vendor("https://integrate.api.nvidia.com/v1"),
    "sambanova": Vendor("https://api.sambanova.ai/v1"),
    "together_ai": Vendor(
        "https://api.together.ai/v1", ("TOGETHER_API_KEY", "TOGETHERAI_API_KEY"), ("TOGETHER_BASE_URL",)
    ),
    "vercel_ai_gateway": Vendor("https://ai-gateway.vercel.sh/v1", ("AI_GATEWAY_API_KEY",)),
    "zai": Vendor("https://api.z.ai/api/paas/v4"),
    "ollama": Vendor("http://localhost:11434/v1", url_variables=("OLLAMA_HOST",), needs_key=False),
    "lms": Vendor(
        "http://localhost:1234/v1", ("LM_STUDIO_API_KEY",), ("LM_STUDIO_API_BASE",), needs_key=False
    ),
    "hosted_vllm": Vendor("", needs_key=False),
    "litellm_proxy": Vendor("", needs_key=False),
}

OTHER_NAMES = {"lm_studio": "lms", "ollama_chat": "ollama"}
"""litellm's spellings. Left to litellm, the first would go to OpenAI when it has no address."""
