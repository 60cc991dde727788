# Build it with containers/build.sh, which passes the package's version. The context is the repository's root.
# BASE_IMAGE is any Debian image with Python 3.14 and its venv module. h5py has no wheel for 3.15.
ARG BASE_IMAGE=docker.io/library/python:3.14-slim-trixie

FROM ${BASE_IMAGE} AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/pathsource UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /src

COPY LICENSE README.md pyproject.toml uv.lock ./
COPY tools tools

# The optional secret `ca` is a CA bundle, for networks whose proxy signs with its own authority.
# The test suites of the libraries are removed to reduce the image size.
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca SSL_CERT_FILE=/run/secrets/ca; fi \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --quiet --no-cache-dir uv==0.14.1 \
    && /opt/uv/bin/uv sync --quiet --locked --no-default-groups --extra anndata --no-editable --python python3 \
    && for library in matplotlib networkx numba pandas pyarrow scipy; do \
        find /opt/pathsource/lib/python3*/site-packages/$library -name tests -type d -prune -exec rm -r {} +; \
    done \
    && /opt/pathsource/bin/python -m compileall -q -j 0 /opt/pathsource/lib

# The kernels are compiled once for each family of processors.
COPY containers/kernel_target.py containers/compile_kernels.sh ./
RUN packages=$(echo /opt/pathsource/lib/python3*/site-packages) \
    && cp kernel_target.py "$packages" \
    && echo 'import kernel_target; kernel_target.configure_numba()' > "$packages/kernel_target.pth" \
    && for cpu in $(/opt/pathsource/bin/python -c 'import kernel_target; print(*kernel_target.select_targets())'); do \
        NUMBA_CPU_NAME=$cpu NUMBA_CPU_FEATURES= NUMBA_CACHE_DIR=/opt/pathsource/kernels \
        PATH=/opt/pathsource/bin:$PATH sh compile_kernels.sh || exit 1; \
    done \
    && chmod -R a+rX,go-w /opt/pathsource

FROM ${BASE_IMAGE}
ARG VERSION
LABEL org.opencontainers.image.title="pathsource" \
      org.opencontainers.image.description="Topology-based pathway analysis with SEMgsa and SourceSet" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.licenses="MIT"

# Nextflow measures its tasks with ps.
RUN apt-get update -qq \
    && apt-get install -qq --no-install-recommends procps >/dev/null \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --no-create-home pathsource \
    && install -d -m 1777 /data
COPY --from=build /opt/pathsource /opt/pathsource

ENV PATH=/opt/pathsource/bin:$PATH PATHSOURCE_KERNELS=/opt/pathsource/kernels LANG=C.UTF-8
USER 1000
WORKDIR /data
CMD ["pathsource", "--help"]
