"""HTTP servers on 127.0.0.1, each in a thread of the test's process."""

import contextlib
import select
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    status: int = 0  # of the answer


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    sent: int | None = None  # how much of the body goes out before the connection is dropped
    pause: float = 0  # seconds of silence before that


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def answer(self):
        request = Request(self.command, self.path, self.headers, self.read_body())
        self.server.requests.append(request)
        response = self.server.respond(request)
        request.status = response.status
        self.send_response(response.status)
        for name, value in {**response.headers, "Content-Length": len(response.body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body[: response.sent])
        if response.sent is not None:
            time.sleep(response.pause)
            self.close_connection = True

    do_GET = do_HEAD = do_POST = answer

    def handle(self):
        # Clients drop connections and refuse certificates; tests look at the client's side of that.
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Answers each Request with `respond(request)` and logs it in `requests`, until closed."""

    request_queue_size = 64

    def __init__(self, respond, certificate=None, handler=Handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.respond = respond
        self.requests = []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def __exit__(self, *_):
        self.close()


class Tunnel(Handler):
    def do_CONNECT(self):
        self.server.requests.append(Request(self.command, self.path, self.headers, b""))
        self.close_connection = True
        if self.path != f"127.0.0.1:{self.server.target}":
            self.send_error(403)
            return
        with socket.create_connection(("127.0.0.1", self.server.target)) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)


class Proxy(Server):
    """An HTTPS proxy that tunnels to one loopback server and to nothing else."""

    def __init__(self, target):
        self.target = target.server_port
        super().__init__(lambda _: Response(403), handler=Tunnel)


@contextlib.contextmanager
def closed_port():
    """The URL of a loopback port that refuses connections, held so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def self_signed(folder):
    """A certificate for 127.0.0.1, with its key beside it."""
    path = folder / "loopback.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    # Mbed TLS, which Debian's libgit2 uses, reads only DNS names.
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1,DNS:127.0.0.1"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*command.split(), *names.split(), *files], check=True, capture_output=True)
    return path
