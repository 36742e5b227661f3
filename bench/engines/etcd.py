"""Three members of etcd, on its default settings."""

import base64
import json
from pathlib import Path

from bench.engines.cluster import PAYLOAD, Cluster, request

KEY = b"key"


class Etcd(Cluster):
    name = "etcd"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, 6)
        self.ports, peer_ports = self.ports[:3], self.ports[3:]
        self._peer_urls = {port: f"http://127.0.0.1:{peer}"
                           for port, peer in zip(self.ports, peer_ports)}

    def command(self, port: int) -> list[str]:
        client, peer = f"http://127.0.0.1:{port}", self._peer_urls[port]
        members = ",".join(f"{name}={url}" for name, url in self._peer_urls.items())
        return ["etcd", "--name", str(port), "--data-dir", str(self.folder / str(port)),
                "--listen-client-urls", client, "--advertise-client-urls", client,
                "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
                "--initial-cluster", members]

    def check_ready(self, port: int) -> None:
        request(port, "/health", timeout=2)

    def is_leader(self, port: int) -> bool:
        status = request(port, "/v3/maintenance/status", "{}")
        return bool(status.get("leader") == status["header"]["member_id"])

    def prepare_for_writes(self) -> None:
        self.write(self.ports[0], timeout=10)

    def write(self, port: int, timeout: float) -> None:
        put = {"key": base64.b64encode(KEY).decode(),
               "value": base64.b64encode(PAYLOAD.encode()).decode()}
        request(port, "/v3/kv/put", json.dumps(put), timeout)

    def write_request(self) -> tuple[str, bytes, list[str]]:
        put = b"\x0a%c%s\x12%c%s" % (len(KEY), KEY, len(PAYLOAD), PAYLOAD.encode())
        frame = b"\0" + len(put).to_bytes(4, "big") + put
        return "/etcdserverpb.KV/Put", frame, ["-H", "content-type: application/grpc"]

    def writes_kept(self) -> int:
        return int(request(self.leader(), "/v3/maintenance/status", "{}")["header"]["revision"])
