"""A client for clharvest, which turns OpenCL kernels into data.

    with clharvest.start("corpus.db") as client:
        for result in client.run("saxpy.cl", size="4096/64"):
            print(result.kernel_name, clharvest.Outcome.Name(result.outcome))
        frame = client.table("results", outcome="PASS")

The API's messages are in `clharvest.v1`, and `Client.stub` has every call.
"""
from clharvest.checks import Judgement, fast_p
from clharvest.client import Client, connect, start
from clharvest.errors import Error
from clharvest.judging import Tuning
from clharvest.v1.check_pb2 import CheckVerdict
from clharvest.v1.kernel_pb2 import Header, Program
from clharvest.v1.result_pb2 import Outcome, Result

__all__ = [
    "CheckVerdict",
    "Client",
    "Error",
    "Header",
    "Judgement",
    "Outcome",
    "Program",
    "Result",
    "Tuning",
    "connect",
    "fast_p",
    "start",
]
