"""Two stand-ins for the web: a real site on loopback, and a resolver and sockets that reach nothing at all."""

import _socket
import socket
import threading

from werkzeug import Request, Response

from pictures import saved, speckled


class Site:
    """A WSGI app. `files` maps a path to its bytes, or to a function from the request to a response."""

    def __init__(self):
        self.files, self.requests = {}, []
        self.address = ""
        self.ending = threading.Event()

    def __call__(self, environ, start_response):
        request = Request(environ)
        self.requests.append(request)
        content = self.files.get(request.path, Response(status=404))
        if isinstance(content, str | bytes):
            content = Response(content, content_type="text/html" if isinstance(content, str) else "image/jpeg")
        return (content if isinstance(content, Response) else content(request))(environ, start_response)

    def page(self, *colours, extra=""):
        """Puts up a page with a different picture of each colour, and gives its address."""
        for number, colour in enumerate(colours):
            self.files[f"/{number}.png"] = saved(speckled(colour, seed=number, size=(16, 12)).resize((160, 120)))
        self.files["/"] = "".join(f'<img src="{number}.png">' for number in range(len(colours))) + extra
        return f"{self.address}/"

    def hang(self, request):
        self.ending.wait(60)
        return Response()


def reply(body=b"", status="200 OK", **headers):
    lines = [f"HTTP/1.1 {status}", "Connection: close", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, f"Content-Length: {len(body)}", "", ""]).encode() + body


class StubNetwork:
    """`names` gives each look-up of a name its addresses in turn. `replies` has what each address answers."""

    def __init__(self, monkeypatch):
        self.names, self.replies, self.contacted, self.peers = {}, {}, [], []
        real_lookup, network = socket.getaddrinfo, self

        def lookup(host, port, family=0, type=0, proto=0, flags=0):
            answers = self.names.get(host, [[host]])
            addresses = answers.pop(0) if len(answers) > 1 else answers[0]
            # With this flag the system only parses, as it would 2130706433, and asks nobody.
            return [found for one in addresses for found in real_lookup(one, port, 0, type, 0, socket.AI_NUMERICHOST)]

        class StubSocket(socket.socket):
            def __init__(self, family=-1, type=-1, proto=-1, fileno=None):
                if fileno is None:
                    ours, self.peer = _socket.socketpair()
                    network.peers.append(self.peer)
                    fileno = ours.detach()
                super().__init__(fileno=fileno)

            def setsockopt(self, *_):
                pass

            def connect(self, address):
                network.contacted.append(address[0])
                if address[0] not in network.replies:
                    raise ConnectionRefusedError
                self.peer.sendall(network.replies[address[0]])

        monkeypatch.setattr(socket, "getaddrinfo", lookup)
        monkeypatch.setattr(socket, "socket", StubSocket)
