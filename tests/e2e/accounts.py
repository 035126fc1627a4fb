"""Servers with authentication on, and callers who have logged in to them."""

from functools import partialmethod

ADMIN_PASSWORD = "the-first-password"


class Caller:
    def __init__(self, server, username, password):
        reply = server.post("/v1/auth/login", data={"username": username, "password": password})
        assert reply.ok, reply.text
        self.server, self.token = server, reply.json()["accessToken"]
        self.headers = {"accessToken": self.token}

    def request(self, method, path, **options):
        return self.server.request(method, path, headers={**self.headers, **options.pop("headers", {})}, **options)

    get, post = partialmethod(request, "GET"), partialmethod(request, "POST")
    put, delete = partialmethod(request, "PUT"), partialmethod(request, "DELETE")

    def add_user(self, name, *grants, password="a-password"):
        """With a role of the same name, which holds each (resource, action)."""
        assert self.post("/v1/auth/users", data={"username": name, "password": password}).ok
        assert self.post("/v1/auth/roles", data={"username": name, "role": name}).ok
        for resource, action in grants:
            assert self.post("/v1/auth/permissions", data={"role": name, "resource": resource, "action": action}).ok
        return Caller(self.server, name, password)


def guarded(server):
    """Starts a server, and returns its first administrator."""
    server.flags += ["--bcrypt-cost", 4]
    assert server.start().post("/v1/auth/users/admin", data={"password": ADMIN_PASSWORD}).json()["username"] == "nacos"
    return Caller(server, "nacos", ADMIN_PASSWORD)
