"""OAuth for an HTTP server. A request only uses and renews tokens; a browser opens when the user says so."""

from __future__ import annotations

import asyncio

from mcp.client.oauth import (
    AssertionProvider,
    AuthorizationRequiredError,
    Challenge,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
    authorize_in_browser,
    client_credentials,
)

from aia import AiaError, Session, data_dir, http_client

from .browser import open_page
from .definitions import Definition, OAuth


class _Store(FileOAuthStore):
    """A server's tokens on disk. The file is made only once there is something to keep."""

    def __init__(self) -> None:
        self._folder = data_dir() / "mcp"
        super().__init__(self._folder, encryption_key=None)

    async def get(self, key: StoreKey) -> str | None:
        return await super().get(key) if self._folder.exists() else None


class Account:
    """The user's tokens for one server."""

    def __init__(self, definition: Definition, oauth: OAuth) -> None:
        self.challenge: Challenge | None = None
        """The server's last refusal, which says where to sign in and with which scopes."""
        self._name = definition.name
        self._offering = asyncio.Lock()
        self._answers = 0
        self._agreed = False
        try:
            app = OAuthApp(
                "AIA",
                store=_Store(),
                authorization_handler=None,
                client_metadata_url=oauth.client_metadata_url,
                server_settings={definition.url: _settings(oauth)},
                http_client_factory=http_client,
            )
            self.auth: UserAuth = app.auth(definition.url, user_id="local")
        except ValueError as error:
            raise AiaError(f"bad oauth: {error}.") from None

    async def sign_in(self, session: Session) -> None:
        async def open_url(url: str) -> None:
            session.notice(f"To sign in to {self._name}, use a browser on this machine: {url}")
            open_page(session, url)

        try:
            with session.screen.activity(self._name) as activity:
                activity.show("waiting for the sign-in")
                await authorize_in_browser(self.auth, self.challenge, open_url=open_url)
        except OAuthError as error:
            raise AiaError(f"Cannot sign in to {self._name}: {self.explain(error)}") from error

    async def offer_sign_in(self, session: Session) -> bool:
        """Whether the user has signed in. Calls that are refused at once share one question."""
        answers = self._answers
        async with self._offering:
            if answers == self._answers:
                question = f"MCP server {self._name} needs a sign-in for this. Sign in now?"
                self._agreed = await session.choose(question, "yn", "y") == "y"
                if self._agreed:
                    await self.sign_in(session)
                self._answers += 1
            return self._agreed

    async def sign_out(self) -> None:
        try:
            await self.auth.delete_tokens()
        except OAuthError as error:
            raise AiaError(f"Cannot sign out of {self._name}: {self.explain(error)}") from error

    def note_refusal(self, error: BaseException) -> bool:
        """Whether the request was refused, and so not run, for want of a sign-in."""
        if isinstance(error, AuthorizationRequiredError):
            self.challenge = error.challenge or self.challenge
        return isinstance(error, AuthorizationRequiredError)

    def explain(self, error: OAuthError) -> str:
        """The end of a sentence about the server."""
        if isinstance(error, PreRegistrationRequiredError):
            return (
                f"it takes only registered clients. Register one at {error.issuer} with the redirect URI "
                f"{error.redirect_uri}, and give its client_id and issuer under oauth."
            )
        if not isinstance(error, AuthorizationRequiredError):
            said = error.description or error.error_code
            return str(error).rstrip(".") + (f" ({said})." if said else ".")
        command = f"/mcp login {self._name}, or aia --mcp-login {self._name}"
        if error.challenge and error.challenge.insufficient_scope:
            scopes = " ".join(error.challenge.scopes)
            return f"it needs more permissions. Add {scopes} to its oauth scopes, and use {command}."
        return f"it needs a sign-in. Use {command}. If it takes a key instead, give its bearer_token."


def _signer(client_id: str, oauth: OAuth) -> AssertionProvider | None:
    """Signs the assertions of a client that has a private key in place of a secret."""
    if not oauth.private_key:
        return None
    from mcp.client.auth.extensions.client_credentials import SignedJWTParameters

    parameters = SignedJWTParameters(
        issuer=client_id, subject=client_id, signing_key=oauth.private_key, signing_algorithm=oauth.algorithm
    )
    return parameters.create_assertion_provider()


def _settings(oauth: OAuth) -> ServerSettings:
    client = None
    if oauth.client_id:
        if not oauth.issuer:  # or the server could name any host as the one that gets the secret
            raise ValueError("client_id needs the issuer that it is registered with")
        client = RegisteredClient(
            issuer=oauth.issuer,
            client_id=oauth.client_id,
            client_secret=oauth.client_secret,
            assertion_provider=_signer(oauth.client_id, oauth),
        )
    unattended = oauth.grant == "client_credentials"
    return ServerSettings(
        client=client,
        issuer=oauth.issuer,
        grant=client_credentials if unattended else None,
        scopes=oauth.scopes or ([] if unattended else None),
        redirect_uri=oauth.redirect_uri,
        allow_fixed_redirect_uri=bool(oauth.issuer),  # only one issuer can then send a code to it
    )
