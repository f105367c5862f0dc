"""Small things that tests of every area need."""

from aia import config_dir


def texts(messages):
    return [message.text for message in messages]


def write_config(text, encoding="utf-8"):
    config_dir().mkdir(parents=True, exist_ok=True)
    (config_dir() / "aia.yml").write_bytes(text.encode(encoding))
