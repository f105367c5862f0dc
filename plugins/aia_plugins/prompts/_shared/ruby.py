"""Whether real Ruby may run, which one setting decides for `/ruby` and for ERB."""

from aia import Session

ALLOW_RUBY = "flags.allow_ruby_eval"


def allows_ruby(session: Session) -> bool:
    return bool(session.settings.get(ALLOW_RUBY))
