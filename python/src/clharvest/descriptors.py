"""Builds the modules of clharvest.v1, and the stub, from the API's descriptors."""
import functools
import importlib
import importlib.resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, symbol_database
from google.protobuf.internal import builder


@functools.cache
def files() -> dict[str, descriptor_pb2.FileDescriptorProto]:
    content = (importlib.resources.files("clharvest.v1") / "api.binpb").read_bytes()
    described = descriptor_pb2.FileDescriptorSet.FromString(content)
    return {file.name: file for file in described.file}


def define(module: dict[str, Any], name: str) -> None:
    """Gives a module what protoc's code for that proto file would."""
    file = files()["clharvest/v1/" + name]
    for needed in file.dependency:
        importlib.import_module(needed.replace(".proto", "_pb2").replace("/", "."))
    descriptor = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    module["DESCRIPTOR"] = descriptor
    builder.BuildMessageAndEnumDescriptors(descriptor, module)
    builder.BuildTopDescriptorsAndMessages(descriptor, module["__name__"], module)


class ClharvestStub:
    """Has a method for each call of the API, as gRPC's generated stub does."""

    def __init__(self, channel: Any) -> None:
        importlib.import_module("clharvest.v1.service_pb2")
        for call in files()["clharvest/v1/service.proto"].service[0].method:
            sides = (call.client_streaming, call.server_streaming)
            kind = "_".join("stream" if streams else "unary" for streams in sides)
            response = symbol_database.Default().GetSymbol(call.output_type[1:])
            setattr(self, call.name, getattr(channel, kind)(
                f"/clharvest.v1.Clharvest/{call.name}",
                request_serializer=lambda request: request.SerializeToString(),
                response_deserializer=response.FromString,
            ))
