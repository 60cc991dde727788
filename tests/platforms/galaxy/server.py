"""A Galaxy server on loopback, configured to call no other host."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.platforms.support import PROGRAMS, run_install_script, run_process
from tests.studies import ROOT

_INSTALL_DIRECTORY = PROGRAMS / "galaxy"
USER = {"username": "tester", "email": "test@example.org", "password": "throwaway-password"}
_BOOTSTRAP_KEY = "throwaway-bootstrap-key"
# The Celery worker handles uploads and metadata. Without it, each job imports Galaxy twice, which is slow.
_WORKER_COMMAND = "celery --app galaxy.celery worker --pool threads -c 2 -Q galaxy.internal,galaxy.external"
_TIMEOUT_SECONDS = 600


def install_planemo():
    run_install_script("galaxy", _INSTALL_DIRECTORY)
    return _INSTALL_DIRECTORY / "planemo" / "bin"


def wait_until(condition):
    for _ in range(_TIMEOUT_SECONDS):
        if result := condition():
            return result
        time.sleep(1)
    raise TimeoutError(f"Galaxy did not reach the expected state within {_TIMEOUT_SECONDS} seconds.")


class Galaxy(NamedTuple):
    url: str
    key: str

    def request_bytes(self, path, body=None, method=None):
        """Return the body of the API response for `path`, including that of an HTTP error."""
        headers = {"x-api-key": self.key, "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        try:
            with urllib.request.urlopen(
                urllib.request.Request(f"{self.url}/api/{path}", data, headers, method=method)
            ) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            return error.read()

    def request_json(self, path, body=None, method=None):
        return json.loads(self.request_bytes(path, body, method))


@contextmanager
def start_galaxy(directory, dependencies, job_variables):
    """Serve the wrappers with data and logs in `directory`, and yield an administrator's client."""
    run_install_script("galaxy", _INSTALL_DIRECTORY)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    galaxy = Galaxy(f"http://{address}", _BOOTSTRAP_KEY)
    with _start_database() as database:
        _write_configuration(directory, galaxy.url, database, dependencies, job_variables)
        with _start_process(
            f"galaxy-web -c galaxy.yml -b {address}", directory / "galaxy.log"
        ) as check_server:

            def request_version():
                check_server()
                with suppress(OSError):
                    return galaxy.request_bytes("version")

            wait_until(request_version)
            with _start_process(_WORKER_COMMAND, directory / "celery.log"):
                yield galaxy._replace(
                    key=galaxy.request_json(f"users/{galaxy.request_json('users', USER)['id']}/api_key", {})
                )


@contextmanager
def _start_database():
    """Yield the URL of a temporary PostgreSQL server. On SQLite, the server and worker deadlock."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")).parent
    with tempfile.TemporaryDirectory() as directory:
        shutil.chown(directory, "postgres")

        def run_as_postgres(program, *arguments):
            run_process(
                "runuser", "-u", "postgres", "--", programs / program, "-D", "data", *arguments, cwd=directory
            )

        run_as_postgres("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", "--auth=trust")
        run_as_postgres("pg_ctl", "start", "--log=log", f"--options=-F -h '' -k {directory}")
        try:
            yield f"postgresql+psycopg2://postgres@/postgres?host={directory}"
        finally:
            run_as_postgres("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def _start_process(command, log):
    """Run a Galaxy `command` in the directory of `log`, and yield a liveness check."""
    script = f'. "{_INSTALL_DIRECTORY}/server/bin/activate" && GALAXY_CONFIG_FILE=galaxy.yml exec {command}'
    with log.open("w") as stream:
        process = subprocess.Popen(
            ["bash", "-c", script], cwd=log.parent, stdout=stream, stderr=stream, start_new_session=True
        )

    def assert_running():
        assert process.poll() is None, log.read_text()[-4000:]

    try:
        yield assert_running
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _write_configuration(directory, url, database, dependencies, job_variables):
    [section] = re.findall(r"(?s)```xml\n(.*?)```", (ROOT / "docs" / "galaxy.md").read_text())
    [upload] = _INSTALL_DIRECTORY.glob(
        "server/lib/python3*/site-packages/galaxy/tools/bundled/data_source/upload.xml"
    )
    files = {
        "tool_config_file": f'<toolbox><tool file="{upload}"/>{section}</toolbox>'.replace(
            "/srv/pathsource", str(ROOT)
        ),
        "tool_sheds_config_file": "<tool_sheds/>",
        "tool_data_table_config_path": "<tables/>",  # the default fetches a URL
    }
    for setting, text in files.items():
        (directory / f"{setting}.xml").write_text(text)
    disabled_settings = (
        *("conda_auto_init", "conda_auto_install", "enable_mulled_containers", "involucro_auto_init"),
        *("enable_tool_shed_check", "enable_old_display_applications", "biotools_use_api"),
        *("tool_training_recommendations", "enable_tool_recommendations"),
    )
    variables = [{"name": name, "value": str(value)} for name, value in job_variables.items()]
    (directory / "data" / "config").mkdir(parents=True)
    settings = {
        "data_dir": f"{directory}/data",
        "managed_config_dir": f"{directory}/data/config",
        "database_connection": database,
        "galaxy_infrastructure_url": url,
        "admin_users": USER["email"],
        "bootstrap_admin_api_key": _BOOTSTRAP_KEY,
        "log_level": "INFO",
        "enable_celery_tasks": True,
        "metadata_strategy": "directory_celery",
        "tool_dependency_dir": str(dependencies),
        "dependency_resolvers": [{"type": "galaxy_packages"}],
        "container_resolvers": [{"type": "explicit"}],
        "job_config": {
            "runners": {"local": {"load": "galaxy.jobs.runners.local:LocalJobRunner", "workers": 2}},
            "execution": {
                "default": "local",
                "environments": {"local": {"runner": "local", "env": variables}},
            },
        },
        **{setting: f"{directory}/{setting}.xml" for setting in files},
        **dict.fromkeys(disabled_settings, False),
    }
    (directory / "galaxy.yml").write_text(yaml.safe_dump({"galaxy": settings}))
