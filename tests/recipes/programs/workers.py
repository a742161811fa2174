"""workers.py KIND: Python programs that each have their own way of stopping."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time

import task


def pool():
    with multiprocessing.Pool(1) as workers:
        task.handle_term_once()
        workers.apply(task.work)


def helper():
    task.handle_term_once()
    subprocess.run([sys.executable, task.__file__], check=True)


def unhandled_pool():
    multiprocessing.Process(target=task.work).start()


def detached_upload():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    task.say("working")
    signal.sigtimedwait([signal.SIGTERM], 60)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    subprocess.Popen([sys.executable, task.__file__], start_new_session=True)


def through_proxy():
    import socket

    task.handle_term_once()
    task.say("working")
    while not os.path.exists("go"):
        time.sleep(0.01)
    with socket.create_connection(("127.0.0.1", os.environ["PROXY_PORT"]), 60) as proxy:
        proxy.sendall(b"saved")
        task.say(proxy.recv(5).decode())


def web(environ, start_response):
    task.work()
    start_response("200 OK", [])
    return [b"the whole answer"]


if __name__ == "__main__":
    globals()[sys.argv[1]]()
