# One image for workers, the coordinator and the experiments. See docs/clusters.md.
ARG RUST_IMAGE=docker.io/library/rust:1.95-slim-bookworm
ARG PYTHON_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${RUST_IMAGE} AS wheel
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv \
    && python3 -m venv /opt/build \
    && /opt/build/bin/pip install --no-cache-dir -c constraints.txt setuptools setuptools-rust

# Build three times, each on top of the last, so that a change rebuilds only what comes after it:
# the crate's dependencies, then the kernels, then the Python packages.
ENV BUILD="/opt/build/bin/pip wheel --no-cache-dir --no-deps --no-build-isolation --wheel-dir /wheels ."
COPY common/version.py common/
COPY kernels/Cargo.toml kernels/Cargo.lock kernels/
RUN mkdir kernels/src api coordinator experiments worker \
    && touch README.md kernels/src/lib.rs && $BUILD
COPY kernels kernels
RUN touch kernels/src/lib.rs && $BUILD
COPY . .
RUN $BUILD

FROM ${PYTHON_IMAGE}
COPY pyproject.toml constraints.txt /opt/counterchain/
RUN apt-get update && apt-get install -y --no-install-recommends iproute2 \
    && rm -rf /var/lib/apt/lists/* && cd /opt/counterchain \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
    | pip install --no-cache-dir -c constraints.txt -r /dev/stdin
COPY --from=wheel /wheels /source/docker /opt/counterchain/
RUN pip install --no-cache-dir --no-index /opt/counterchain/*.whl && chmod -R a+rX /opt/counterchain
ENV HOME=/tmp
USER nobody
CMD ["counterchain", "--help"]
