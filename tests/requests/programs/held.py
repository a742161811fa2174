"""A server with no handler for any signal, whose requests last as long as a test wants.

    held.py [ipv6 | tls | worker]
"""

import os
import signal
import socket
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TICKS = range(6000)
LARGE = 16 << 20


def say(text):
    os.write(1, f"{text}\n".encode())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, body):
        """In one write, so that the answer is either begun and whole, or not begun."""
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def do_GET(self):
        getattr(self, f"get_{self.path[1:]}")()

    def do_POST(self):
        say("holding")
        count = len(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(b"%d" % count + bytes(LARGE * (self.path == "/large")))

    def get_now(self):
        self.answer(b"done")

    def get_held(self):
        say("holding")
        for _ in TICKS:
            if os.path.exists("go"):
                break
            time.sleep(0.02)
        self.answer(b"done")

    def get_large(self):
        self.answer(bytes(LARGE))
        say("written")

    def get_events(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        say("holding")
        for _ in TICKS:
            self.wfile.write(b"data: tick\n\n")
            time.sleep(0.02)

    def get_websocket(self):
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n")
        say("holding")
        while self.rfile.read1():
            pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def work_from_a_queue(metrics):
    """Here the server is only for metrics. The work comes from a queue at another port."""
    threading.Thread(target=metrics.serve_forever, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: (say("got TERM"), sys.exit(0)))
    with socket.create_connection(("127.0.0.1", 6379)) as queue:
        queue.sendall(b"BLPOP jobs 0\r\n")
        say("ready")
        queue.recv(1)


def main(kind=None):
    Server.address_family = socket.AF_INET6 if kind == "ipv6" else socket.AF_INET
    server = Server(("::1" if kind == "ipv6" else "127.0.0.1", 8000), Handler)
    if kind == "tls":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("cert.pem", "key.pem")
        server.socket = context.wrap_socket(server.socket, server_side=True)
    if kind == "worker":
        work_from_a_queue(server)
    else:
        say("ready")
        server.serve_forever()


main(*sys.argv[1:])
