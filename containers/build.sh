#!/bin/bash
# Builds the image with Docker or buildah, and from it a SIF file with Apptainer.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
version=$(cut -d '"' -f 2 "$root/tools/pathsource/_version.py")
image=localhost/pathsource:$version
sif=$root/dist/pathsource-$version.sif
options=(--build-arg "VERSION=$version")
context=(--file "$root/containers/Dockerfile" "$root")
[ -z "${BASE_IMAGE:-}" ] || options+=(--build-arg "BASE_IMAGE=$BASE_IMAGE")
[ -z "${PIP_CERT:-}" ] || context=(--secret "id=ca,src=$PIP_CERT" "${context[@]}")

usage="usage: containers/build.sh [--image NAME] [--sif FILE | --no-sif]
  --image NAME  the image's name (default: $image)
  --sif FILE    where the SIF file goes (default: dist/pathsource-$version.sif)
  --no-sif      build only the image
variables:
  BASE_IMAGE    a Debian image with Python, in place of the official one
  PIP_CERT      a CA bundle for the package downloads"

exit_with_error() {
    echo "build.sh: error: $1" >&2
    exit "${2:-1}"
}

# Without buildx, Docker has no secrets. The CA bundle is copied into the first stage instead, which is dropped.
build_without_buildx() (
    directory=$(mktemp -d)
    trap 'rm -rf "$directory"' EXIT
    cp -R "$root"/{.dockerignore,LICENSE,README.md,containers,pyproject.toml,tools,uv.lock} "$directory"
    cat "${PIP_CERT:-/dev/null}" >"$directory/ca"
    echo '!ca' >>"$directory/.dockerignore"
    awk '/^RUN --mount=/ { print "COPY ca /run/secrets/ca"; sub(/--mount=[^ ]*/, "") } 1' \
        "$root/containers/Dockerfile" >"$directory/Dockerfile"
    DOCKER_BUILDKIT=0 docker build "${options[@]}" --tag "$image" "$directory"
)

while [ $# -gt 0 ]; do
    case $1 in
        --image) image=${2:?--image needs a name} && shift ;;
        --sif) sif=${2:?--sif needs a file} && shift ;;
        --no-sif) sif= ;;
        --help) echo "$usage" && exit 0 ;;
        *) exit_with_error "unknown option $1."$'\n'"$usage" 2 ;;
    esac
    shift
done

[ -z "$sif" ] || command -v apptainer >/dev/null || exit_with_error "the SIF file needs apptainer. Install it, or pass --no-sif."
if docker info >/dev/null 2>&1; then
    if docker buildx version >/dev/null 2>&1; then
        DOCKER_BUILDKIT=1 docker build "${options[@]}" --tag "$image" "${context[@]}"
    else
        build_without_buildx
    fi
    save_image() { docker save --output "$1" "$image"; }
elif command -v buildah >/dev/null; then
    buildah build "${options[@]}" --format docker --tag "$image" "${context[@]}"
    save_image() { buildah push --quiet "$image" "docker-archive:$1:$image"; }
else
    exit_with_error "found neither a running Docker engine nor buildah. Install one."
fi
echo "built the image $image"

if [ -n "$sif" ]; then
    mkdir -p "$(dirname "$sif")"
    temporary_directory=$(mktemp -d "$sif.XXXXXX")
    trap 'rm -rf "$temporary_directory"' EXIT
    save_image "$temporary_directory/image.tar"
    (cd "$temporary_directory" && apptainer --quiet build --disable-cache --build-arg ARCHIVE=image.tar image.sif "$root/containers/pathsource.def")
    mv "$temporary_directory/image.sif" "$sif"
    echo "built $sif"
fi
