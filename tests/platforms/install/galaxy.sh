#!/bin/bash
# Installs Galaxy in DIR/server and planemo in DIR/planemo. Needs uv. Usage: galaxy.sh DIR
set -euo pipefail
mkdir -p "$1"
cd "$1"
[ ! -e installed ] || exit 0

create_environment() {
    uv venv --quiet --no-config --no-project --clear --python 3.14 "$1"
    uv pip install --quiet --no-config --compile-bytecode --python "$@"
}
create_environment server galaxy==26.1.1 galaxy-web-client==26.1.1 psycopg2-binary
create_environment planemo planemo==0.75.48
touch installed
