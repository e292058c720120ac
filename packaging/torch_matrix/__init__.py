"""Starts the matrix binary of this wheel, with the uv that was installed beside it."""

import os
import signal
import sys

import certifi
import uv

# Where the wheel's libcurl and libgit2, which are Debian's, look for certificates.
DEBIAN_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
RED_HAT_CERTIFICATES = "/etc/pki/tls/certs/ca-bundle.crt"


def main() -> None:
    os.environ.setdefault("MATRIX_UV", uv.find_uv_bin())
    if not os.path.exists(DEBIAN_CERTIFICATES):
        bundle = RED_HAT_CERTIFICATES if os.path.exists(RED_HAT_CERTIFICATES) else certifi.where()
        os.environ.setdefault("SSL_CERT_FILE", bundle)
    # Python ignores these, and an ignored signal stays so across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "matrix"), ["matrix", *sys.argv[1:]])
