"""Serves a dependency on this machine, and checks what CMake accepts of it.

usage: downloads.py CMAKE DEPENDENCIES_CMAKE
"""

import hashlib
import http.server
import ssl
import subprocess
import sys
import tarfile
import tempfile
import threading
from functools import partial
from pathlib import Path

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(downloads NONE)
set(CANDOR_FETCH ON)
include([[{dependencies}]])
candor_find_or_fetch(Served Served::Served 1 {url} {sha256} HEADERS_ONLY)
"""


def serve(folder, certificate, key):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"https://127.0.0.1:{server.server_port}"


def main(cmake, dependencies, work):
    certificate, key, archive = work / "certificate.pem", work / "key.pem", work / "served.tar.gz"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(__file__, "served/file")
    right = hashlib.sha256(archive.read_bytes()).hexdigest()
    url = f"{serve(work, certificate, key)}/{archive.name}"

    def configure(name, sha256, *options):
        source = work / name
        source.mkdir()
        text = PROJECT.format(dependencies=dependencies, url=url, sha256=sha256)
        (source / "CMakeLists.txt").write_text(text)
        direct = [cmake, "-E", "env", "no_proxy=127.0.0.1"]
        command = [*direct, cmake, "-S", source, "-B", source / "build", *options]
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return run.returncode, run.stdout

    trusted = f"-DCMAKE_TLS_CAINFO={certificate}"
    status, output = configure("trusted", right, trusted)
    assert status == 0, output
    status, output = configure("untrusted", right)
    assert status != 0 and "certificate" in output, output
    status, output = configure("other-hash", "0" * 64, trusted)
    assert status != 0 and "does not match" in output, output


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(*sys.argv[1:], Path(folder))
