"""The stops of stops.py, with no setting. How soon each ends is read from the log, not timed."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import unpacked
from stops import PATTERNS, REQUESTS_BEFORE, SERVERS, TINI, Stop

pytestmark = pytest.mark.usefixtures("network")


@pytest.fixture(scope="module", autouse=True)
def servers():
    """They are fetched before a test leaves the machine's network."""
    unpacked.environment()


@pytest.mark.parametrize("server", SERVERS)
def test_no_request_is_lost(shipped, server):
    with ThreadPoolExecutor(len(PATTERNS)) as pool:
        stops = list(pool.map(lambda each: Stop(server, each, [shipped.binary]), PATTERNS))
    for stop in stops:
        print(stop.pattern.name, stop.cell(), *stop.run.raw[-40:], sep="\n")
        assert stop.traffic.failures == []
        assert stop.traffic.answered == stop.traffic.sent >= REQUESTS_BEFORE
        assert stop.run.all("quiet_reached") and not stop.run.all("quiet_missed")
        assert stop.run.event("shutdown_complete", outcome="drained", clean=True)


def test_the_traffic_shows_a_loss_where_there_is_one(contained):
    """Under tini, Node dies at the signal, and the rest of the traffic finds nobody."""
    stop = Stop("Node", PATTERNS[2], TINI)
    assert stop.traffic.failures or stop.stalled
    assert stop.traffic.answered + len(stop.traffic.failures) == stop.traffic.sent
