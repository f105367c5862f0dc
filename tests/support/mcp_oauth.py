"""An OAuth server in front of the MCP test server. It signs in whoever asks, and checks PKCE."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse


class SignInGate:
    def __init__(self, app, old):
        self.app = app
        self.url = ""
        self.needed_scope = "read"
        self.registers = True
        self.refuses = False
        self.grants = []
        self.tokens = {}
        """The scopes of each valid access token."""
        self._codes = {}

    @property
    def issuer(self):
        return self.url.removesuffix("/mcp")

    async def __call__(self, scope, receive, send):
        response = await self._respond(Request(scope, receive)) if scope["type"] == "http" else None
        await (response or self.app)(scope, receive, send)

    async def _respond(self, request):
        match request.url.path:
            case "/resource":
                return JSONResponse({"resource": self.url, "authorization_servers": [self.issuer]})
            case "/.well-known/oauth-authorization-server":
                return JSONResponse(self._metadata())
            case "/register":
                return JSONResponse({**await request.json(), "client_id": "registered"}, 201)
            case "/authorize":
                return self._authorize(dict(request.query_params))
            case "/token":
                return self._token(dict(parse_qsl((await request.body()).decode())))
            case "/mcp":
                return self._check(request.headers.get("authorization", "").removeprefix("Bearer "))
        return JSONResponse({}, 404)

    def _metadata(self):
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            **({"registration_endpoint": f"{self.issuer}/register"} if self.registers else {}),
        }

    def _authorize(self, asked):
        code = secrets.token_hex(8)
        self._codes[code] = asked
        outcome = {"error": "access_denied"} if self.refuses else {"code": code}
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode({**outcome, 'state': asked['state']})}")

    def _token(self, form):
        self.grants.append(form["grant_type"])
        scope = form.get("refresh_token") or form.get("scope", "")
        if "code" in form:
            asked = self._codes.pop(form["code"])
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            assert proof.decode().rstrip("=") == asked["code_challenge"]
            scope = asked["scope"]
        token = secrets.token_hex(16)
        self.tokens[token] = scope.split()
        return JSONResponse({"access_token": token, "token_type": "Bearer", "refresh_token": scope})

    def _check(self, token):
        challenge = f'Bearer resource_metadata="{self.issuer}/resource", scope="{self.needed_scope}"'
        if token not in self.tokens:
            return JSONResponse({}, 401, {"www-authenticate": challenge})
        if self.needed_scope not in self.tokens[token]:
            return JSONResponse({}, 403, {"www-authenticate": f'{challenge}, error="insufficient_scope"'})
