"""A loopback mock of KEGG's REST API with fault injection.

with KeggMock(organism_replies("hsa", kgml_by_id, gene_list)) as kegg:
    kegg.faults["get/hsa00010/kgml"] = [500, "cut"]  # the next two answers to that request
    ...  # run with PATHSOURCE_KEGG_URL=kegg.url, then look at kegg.requests
"""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAULTS = [403, 500, "empty", "cut", "short", "stall", "drop", b"<html><body>Busy</body></html>\n"]


def build_organism_replies(organism, kgml_by_id, gene_list, ncbi_list=None):
    """Return the response bodies (bytes) for `organism`, by request path."""
    listing = "".join(f"{pathway_id}\tA pathway - Invented species (example)\n" for pathway_id in kgml_by_id)
    replies = {f"get/{pathway_id}/kgml": data for pathway_id, data in kgml_by_id.items()}
    replies |= {f"list/pathway/{organism}": listing.encode(), f"list/{organism}": gene_list}
    return replies | ({f"conv/ncbi-geneid/{organism}": ncbi_list} if ncbi_list else {})


class KeggMock(ThreadingHTTPServer):
    """The mock server. A fault is an HTTP status, a response body as bytes, or one of these keywords.

    `empty`: a 200 with a line break. `cut`: half of the declared length. `short`: half of the body and no
    declared length. `stall`: silence after the headers. `drop`: the connection closes unanswered.
    """

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = replies
        self.faults = {}
        self.requests = []
        self.headers = {}  # of the last request
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = self.path.lstrip("/")
        self.server.requests.append(request)
        self.server.headers = self.headers
        body = self.server.replies.get(request)
        faults = self.server.faults.get(request)
        fault = 404 if body is None else None
        if faults:
            fault = faults.pop(0)
        if fault == "drop":
            return
        if isinstance(fault, int):
            self.send_response(fault)
            if fault == 429:
                self.send_header("Retry-After", "3600")
            if fault == 302:
                self.send_header("Location", "/moved")
            self.end_headers()
            return
        if isinstance(fault, bytes):
            body = fault
        elif fault == "empty":
            body = b"\n"
        self.send_response(200)
        if fault != "short":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault == "stall":
            self.server.closing.wait()
        else:
            self.wfile.write(body[: len(body) // 2 + 1] if fault in ("cut", "short") else body)

    def log_message(self, *_):
        """Suppress the access log; tests inspect `requests` instead."""
