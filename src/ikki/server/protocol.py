"""Which parser reads HTTP.

h11 takes about as long as a small model does, and httptools drops the body of a request that offers an
upgrade, as Java's do. zttp has neither fault, but refuses a first line over 16 kB, and deep-translator puts
its whole text there. So such a request's connection is handed to h11.
"""

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.zttp_impl import ZttpProtocol

_SHORT_LINE_BYTES = 8_000


class Protocol(ZttpProtocol):
    def data_received(self, data: bytes) -> None:
        is_new = data.startswith(b"POST /") and (self.cycle is None or self.cycle.response_complete)
        if not is_new or data.find(b"\n", 0, _SHORT_LINE_BYTES) >= 0:
            return super().data_received(data)
        self._unset_keepalive_if_required()
        self.connections.discard(self)
        other = H11Protocol(self.config, self.server_state, self.app_state)
        other.connection_made(self.transport)
        self.transport.set_protocol(other)
        return other.data_received(data)
