import dask
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="package")
def workers():
    """Two worker processes on loopback. A nanny replaces one that dies."""
    settings = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "2GB"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **settings) as cluster:
        yield cluster


@pytest.fixture
def cluster(workers):
    with Client(workers) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    if request.param == "cluster":
        request.getfixturevalue("cluster")


@pytest.fixture(autouse=True)
def _keep_sets():
    with dask.config.set({"dataframe.convert-string": False}):
        yield
