"""Authentication, protection from other sites (CSRF, CORS and DNS rebinding), and security headers."""

import hmac

from flask import Blueprint, Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from tagwell.app.proxies import host_name, is_from_loopback, is_from_this_machine, is_localhost
from tagwell.app.service import LIBRARY_API, service
from tagwell.core.http import parse_ip

blueprint = Blueprint("security", __name__)

NEEDS_PASSWORD = "A library is private. To serve it beyond this machine, set TAGWELL_API_KEY to a password."
OPEN_ENDPOINTS = ("api.healthz", "openapi.spec", "static")
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
CORS_HEADERS = {
    "Access-Control-Allow-Headers": "Authorization, Content-Type, X-API-Key",
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Expose-Headers": "Retry-After",
    "Access-Control-Max-Age": "600",
}


@blueprint.before_app_request
def keep_library_private() -> None:
    if not service().has_library or service().settings.api_key:
        return
    # A bare `proxy_pass` in nginx adds no header and hides the Host, but speaks HTTP/1.0, which no browser does.
    if not is_from_this_machine() or request.environ["SERVER_PROTOCOL"] == "HTTP/1.0":
        raise Forbidden(NEEDS_PASSWORD)


@blueprint.before_app_request
def check_host_header() -> None:
    """Against DNS rebinding: a site can point its own name at 127.0.0.1, which makes its pages same-origin."""
    settings = service().settings
    if settings.public or settings.trusted_proxies or not is_from_loopback():
        return
    if not is_localhost(host_name()) and not parse_ip(host_name()):
        raise Forbidden("This server is for its own machine. To reach it by another name, set TAGWELL_PUBLIC=1.")


@blueprint.before_app_request
def refuse_cross_site_requests() -> None:
    """Against CSRF: any page that the user visits could make their tagwell fetch things, with their login."""
    is_private = request.blueprint in LIBRARY_API  # how long a search takes would tell a site what it found
    if (request.method in ("GET", "HEAD", "OPTIONS") and not is_private) or _is_allowed_origin():
        return
    if site := request.headers.get("Sec-Fetch-Site"):
        is_foreign = site not in ("same-origin", "none")
    else:  # browsers leave that header out over plain http
        is_foreign = request.origin is not None and request.origin.partition("://")[2] != request.host
    if is_foreign:
        advice = "" if is_private else " To let it use the API, add it to TAGWELL_CORS_ORIGINS."
        raise Forbidden(f"Another site may not send this.{advice}")


@blueprint.before_app_request
def require_key() -> None:
    """The pages do the same work as the API, so they need the key too. A browser asks for it as a password."""
    key = service().settings.api_key
    if not key or request.endpoint in OPEN_ENDPOINTS or request.method == "OPTIONS":
        return
    credentials = request.authorization
    given = request.headers.get("X-API-Key") or (credentials and (credentials.token or credentials.password)) or ""
    is_right = hmac.compare_digest(given.encode(), key.encode())
    service().admission.count_wrong_keys(1 if given and not is_right else 0)
    if not is_right:
        raise Unauthorized(
            'This server needs its key: as "Authorization: Bearer KEY", or as the password, with any user name.',
            www_authenticate=WWWAuthenticate("bearer" if request.blueprint == "api" else "basic", {"realm": "tagwell"}),
        )


@blueprint.after_app_request
def add_headers(response: Response) -> Response:
    response.headers.update(SECURITY_HEADERS)
    # With no-store, a browser would not keep a page for its Back button, and the results on it would be lost.
    is_empty_form = request.endpoint in ("upload.page", "scrape.page")
    response.headers.setdefault("Cache-Control", "private, no-cache" if is_empty_form else "no-store")
    if request.is_secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    if service().settings.cors_origins:
        response.vary.add("Origin")
    if _is_allowed_origin():
        response.headers.update({**CORS_HEADERS, "Access-Control-Allow-Origin": request.headers["Origin"]})
    return response


def _is_allowed_origin() -> bool:
    if not request.origin or request.blueprint not in ("api", "openapi"):
        return False
    return bool({"*", request.origin.lower()} & set(service().settings.cors_origins))
