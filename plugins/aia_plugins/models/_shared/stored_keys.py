"""The keys that `--set-key` has stored."""

from __future__ import annotations

from pathlib import Path

from aia import AiaError, data_dir, decode


def keys_file() -> Path:
    """The file of stored keys. It is not beside the config file, which people share and keep in git."""
    return data_dir() / "keys"


def stored_keys() -> dict[str, str]:
    """The keys by provider, from lines of `PROVIDER=KEY`."""
    try:
        text = decode(keys_file().read_bytes(), str(keys_file()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise AiaError(f"Cannot read {keys_file()}: {error.strerror}.") from None
    keys = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line and not line.startswith("#"):
            provider, sign, key = line.partition("=")
            if not sign:
                raise AiaError(f"{keys_file()}, line {number}: expected PROVIDER=KEY.")
            keys[provider.strip().lower()] = key.strip()
    return keys
