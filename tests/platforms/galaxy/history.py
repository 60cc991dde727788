"""API client for a user's history on a running Galaxy server."""

import base64
import json

from tests.platforms.galaxy.server import wait_until
from tests.platforms.support import TEST_DATA

_TYPES = {"zip": "zip", "h5ad": "h5ad"}  # datatypes that Galaxy does not detect; users set them


def read_test_files(*names):
    """Return the contents of the test data files `names`, keyed by name, for `History.upload`."""
    return {name: (TEST_DATA / name).read_bytes() for name in names}


def assert_same_outputs(outputs, directory):
    """Assert that a job's tables and figures match the CLI output in `directory`."""
    for table in ("pathways", "genes", "regulators"):
        assert outputs[table].decode() == (directory / f"{table}.tsv").read_text()
    expected_tables = {"causal_paths", "comparison", *(file.stem for file in directory.glob("*_scores.tsv"))}
    assert {element["element_identifier"] for element in outputs["tables"]} == expected_tables
    figures = {element["element_identifier"]: element["object"]["file_ext"] for element in outputs["figures"]}
    assert figures == {file.stem: "png" for file in directory.glob("figures/*.png")}
    is_from_matrix = "pathway_scores" in expected_tables  # the overview needs SEMgsa or SourceSet
    assert ("overview" if is_from_matrix else "volcano") in " ".join(figures)


class History:
    def __init__(self, galaxy):
        self.galaxy = galaxy
        self.id = galaxy.request_json("histories", {"name": "A study"})["id"]
        self.items = {}  # tool input references of the uploads, by name

    def upload(self, files, collections=None):
        """Upload `files` (contents by name) and `collections` (such mappings by collection name)."""
        targets = [{"destination": {"type": "hdas"}, "elements": _build_upload_elements(files)}]
        for name, members in (collections or {}).items():
            target = {"destination": {"type": "hdca"}, "collection_type": "list"}
            targets.append(target | {"name": name, "elements": _build_upload_elements(members)})
        self.wait_for_job(
            self.galaxy.request_json("tools/fetch", {"history_id": self.id, "targets": targets})
        )
        for item in self.list_contents():
            source = "hda" if item["history_content_type"] == "dataset" else "hdca"
            self.items[item["name"]] = {"src": source, "id": item["id"]}
        return self

    def list_contents(self):
        return [item for item in self.galaxy.request_json(f"histories/{self.id}/contents") if item["visible"]]

    def wait_for_jobs(self):
        """Wait until all jobs have finished, and return the pathsource jobs, newest first."""

        def get_finished_jobs():
            jobs = self.galaxy.request_json(f"jobs?history_id={self.id}&order_by=create_time")
            return not {job["state"] for job in jobs} & {"new", "queued", "running"} and jobs

        tool_jobs = (job for job in wait_until(get_finished_jobs) if job["tool_id"].startswith("pathsource"))
        return [self.galaxy.request_json(f"jobs/{job['id']}?full=true") for job in tool_jobs]

    def submit_job(self, tool, inputs):
        body = {"history_id": self.id, "tool_id": f"pathsource_{tool}", "inputs": inputs}
        return self.galaxy.request_json("tools", body)

    def wait_for_job(self, submitted, state="ok"):
        assert "jobs" in submitted, submitted
        [job] = (f"jobs/{job['id']}?full=true" for job in submitted["jobs"])
        wait_until(lambda: self.galaxy.request_json(job)["state"] not in ("new", "queued", "running"))
        finished_job = self.galaxy.request_json(job)
        assert finished_job["state"] == state, finished_job["stderr"]
        return finished_job

    def run_tool(self, tool, inputs):
        return self.fetch_outputs(self.wait_for_job(self.submit_job(tool, inputs)))

    def fetch_outputs(self, job):
        """Return the content of each dataset output of `job`, and the elements of each collection."""
        assert job["state"] == "ok", job["stderr"]
        outputs = {
            name: self.download_dataset(output) for name, output in job["outputs"].items() if "|" not in name
        }
        for name, output in job["output_collections"].items():
            outputs[name] = self.galaxy.request_json(f"dataset_collections/{output['id']}")["elements"]
        return outputs

    def download_dataset(self, dataset):
        return self.galaxy.request_bytes(f"datasets/{dataset['id']}/display?to_ext=data")

    def get_validation_errors(self, tool, inputs):
        """Submit invalid `inputs` to `tool`, and return the form's validation errors as JSON."""
        return json.dumps(self.submit_job(tool, inputs)["err_data"])


def _build_upload_elements(files):
    return [
        {
            "src": "url",
            "url": f"base64://{base64.b64encode(data).decode()}",
            "name": name,
            "ext": _TYPES.get(name.rpartition(".")[2], "auto"),
        }
        for name, data in files.items()
    ]
