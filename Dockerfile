# The plain command, a Ray head and a Ray worker. See docs/guides/clusters.md.
FROM --platform=linux/amd64 python:3.11.7-slim-bookworm

# KubeRay's probes call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home ray \
    && install --directory --owner ray --mode 1777 /opt/cqbench /work

# The last two keep the AWS library and Ray from asking the cloud metadata address or reporting.
ENV HOME=/home/ray \
    CQBENCH_HOME=/opt/cqbench \
    PIP_NO_CACHE_DIR=1 \
    AWS_EC2_METADATA_DISABLED=true \
    RAY_USAGE_STATS_ENABLED=0

COPY . /src
RUN pip install --constraint /src/cluster/constraints.txt '/src[analysis,serve]'

USER 1000
# A Ray head asks the cloud metadata address unless its home holds this file.
RUN chmod 755 "$HOME" && echo '{}' > "$HOME/ray_bootstrap_config.yaml"
# --build-arg DOCTOR=--suites adds the libraries of `cqbench suites`.
ARG DOCTOR=
# Only the tools stay, so that any --user can make the caches beside them.
RUN cqbench doctor --install $DOCTOR \
    && chmod -R a+rX "$CQBENCH_HOME/tools" \
    && find "$CQBENCH_HOME" -mindepth 1 -maxdepth 1 ! -name tools -exec rm -rf {} +

WORKDIR /work
ENTRYPOINT ["cqbench"]
CMD ["--help"]
