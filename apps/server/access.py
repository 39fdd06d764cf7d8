"""Who is calling the API. It never takes a cookie, so no other site can call it through a reviewer's browser."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from tillkeeper.apps.server.service import Served
from tillkeeper.stores.credentials import Credential, Role

BEARER = HTTPBearer(auto_error=False, description="A secret from `tillkeeper credentials add`.")


def _holding(*roles: Role) -> Callable[..., Credential]:
    def caller(service: Served, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(BEARER)]) -> Credential:
        credential = service.credentials.holder(bearer.credentials) if bearer else None
        if credential is None:
            fault = "the credential is unknown or revoked" if bearer else "no credential was sent"
            way_out = "send `Authorization: Bearer SECRET`, with a secret from `tillkeeper credentials add`"
            raise HTTPException(401, f"{fault}: {way_out}", {"WWW-Authenticate": "Bearer"})
        service.requests.count(credential.name)
        if credential.role not in roles:
            raise HTTPException(403, f'this needs the role {roles[0]}, and "{credential.name}" has {credential.role}')
        return credential

    return caller


Integration = Annotated[Credential, Depends(_holding("integration"))]
Reviewer = Annotated[Credential, Depends(_holding("reviewer"))]
Anyone = Annotated[Credential, Depends(_holding("integration", "reviewer"))]
