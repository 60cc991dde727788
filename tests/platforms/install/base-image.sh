#!/bin/bash
# Makes a base image of Debian's packages and conda-forge's Python, for machines that can pull no image.
# Needs root, mmdebstrap, micromamba and buildah. Usage: base-image.sh NAME
set -euo pipefail
! buildah inspect --type image "$1" >/dev/null 2>&1 || exit 0
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT

mmdebstrap --quiet --variant=minbase --include=ca-certificates bookworm "$directory/base.tar"
micromamba create --yes --quiet --prefix "$directory/python" --relocate-prefix /usr/local --channel conda-forge \
    python=3.14 python-gil
container=$(buildah from scratch)
buildah add --quiet "$container" "$directory/base.tar" /
buildah add --quiet "$container" "$directory/python" /usr/local
buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --rm "$container" "$1"
