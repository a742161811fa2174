"""A Celery worker whose broker is a folder, and which sends itself one task."""

import os

import task
from celery import Celery, signals

os.makedirs("queue", exist_ok=True)
app = Celery("test", broker="filesystem://")
app.conf.broker_transport_options = {
    "data_folder_in": "queue",
    "data_folder_out": "queue",
    "polling_interval": 0.1,
}


@app.task(name="work")
def work():
    task.work()


@signals.worker_ready.connect
def send_task(**_):
    work.delay()
