"""with_debuginfod.py DIRECTORY COMMAND...: runs a command beside a debuginfod for a directory.

debuginfod listens on every interface, so start this in a network namespace (unshare -rn), where
there is only loopback.
"""

import fcntl
import http.client
import os
import socket
import struct
import subprocess
import sys
import time

PORT = 8002
SET_INTERFACE_FLAGS, UP = 0x8914, 1


def has_scanned():
    connection = http.client.HTTPConnection("127.0.0.1", PORT)
    try:
        connection.request("GET", "/metrics")
        metrics = connection.getresponse().read().decode()
    except OSError:
        return False
    finally:
        connection.close()
    signs = ('thread_work_total{role="traverse"} 1', 'thread_work_pending{role="scan"} 0')
    return all(
        sign in metrics for sign in (*signs, 'thread_busy{role="scan"} 0', "found_debuginfo")
    )


assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
with socket.socket() as control:
    fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
options = ["-p", str(PORT), "-d", ":memory:", "-c", "1", "-t", "0", "-g", "0", "-F", sys.argv[1]]
server = subprocess.Popen(["debuginfod", *options], stdout=subprocess.DEVNULL)
try:
    while server.poll() is None and not has_scanned():
        time.sleep(0.05)
    environment = os.environ | {"DEBUGINFOD_URLS": f"http://127.0.0.1:{PORT}", "no_proxy": "*"}
    sys.exit(subprocess.run(sys.argv[2:], env=environment).returncode)
finally:
    server.kill()
