"""The Django project's one view, written with or without Django REST Framework."""

import os
from collections.abc import Callable

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from payments import charge, parse_account, process_webhook
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

USES_FRAMEWORK = os.environ["LIBRARY"].endswith("-drf")
View = Callable[[HttpRequest], HttpResponse]


def find_user(request: HttpRequest | Request) -> User | AnonymousUser:
    token = request.headers.get("Authorization", ".expired")
    return AnonymousUser() if token.endswith(".expired") else User(pk=parse_account(token))


def log_in(view: View) -> View:
    """Django knows the user before the view runs, but a user of the framework only inside the view."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request.user = AnonymousUser() if USES_FRAMEWORK else find_user(request)
        return view(request)

    return middleware


class Bearer(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        if (user := find_user(request)).is_anonymous:
            raise AuthenticationFailed
        return user, None


class Payments(ViewSet):
    authentication_classes = [SessionAuthentication, Bearer]

    def create(self, request: Request) -> Response:
        return Response(charge(request.body), status=201)


def create_payment(request: HttpRequest) -> HttpResponse:
    if request.user.is_anonymous:
        return HttpResponse(status=403)
    return JsonResponse(charge(request.body), status=201, safe=False)


class Webhooks(ViewSet):
    authentication_classes = []

    def create(self, request: Request, sender: str) -> Response:
        return Response(process_webhook(request.body))


def receive_webhook(request: HttpRequest, sender: str) -> HttpResponse:
    return JsonResponse(process_webhook(request.body))


urlpatterns = [
    path("v1/payments", Payments.as_view({"post": "create"}) if USES_FRAMEWORK else create_payment),
    path("webhooks/<sender>", Webhooks.as_view({"post": "create"}) if USES_FRAMEWORK else receive_webhook),
]
